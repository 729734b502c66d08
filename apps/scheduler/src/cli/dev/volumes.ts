// Real agents remember their volumes. Those of `dev` end with it, so the next run's get them from the store.
import { FRAMEWORK_LABEL, VOLUME_LABEL } from '@paceline/core';
import type { FakeMaster } from '@paceline/fake-master';
import type { StoredState } from '@paceline/planner';

export function putVolumesBack(master: FakeMaster, volumes: StoredState['volumes'], principal: string): void {
  for (const { id, name, hostname, role, sizeMiB, frameworkId } of volumes) {
    master.faults.reserve({
      agent: hostname,
      role,
      principal,
      resources: `disk:${sizeMiB}`,
      labels: { [FRAMEWORK_LABEL]: frameworkId, [VOLUME_LABEL]: id },
      persistenceId: id,
      containerPath: name,
    });
  }
}
