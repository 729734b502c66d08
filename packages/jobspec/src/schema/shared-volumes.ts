// A container volume with `shared`, by which each member of a pod mounts one directory at a path of its own.
import { sharedDirFault } from '@paceline/taskbuilder';
import type { JobOverride } from '../job-spec.js';
import type { Path } from '../problems.js';

export function checkSharedVolumes(task: JobOverride, report: (path: Path, text: string) => void): void {
  const { sidecars = [] } = task;
  [task, ...sidecars].forEach(({ container }, member) => {
    container?.volumes?.forEach(({ shared, hostPath }, index) => {
      if (!shared) return;
      const at = [...(member === 0 ? [] : ['sidecars', member - 1]), 'container', 'volumes', index];
      // A longer path could lead through a link that another member has made.
      const fault = hostPath.includes('/') ? 'must be one name, such as "data"' : sharedDirFault(hostPath, false);
      if (sidecars.length === 0) report([...at, 'shared'], 'applies only to a task with sidecars');
      else if (fault) report([...at, 'hostPath'], fault);
    });
  });
}
