import { checkGangSize, type JobSpec } from '@paceline/jobspec';
import { Refusal } from '../records/refusal.js';

/** A count can come from a scaling or from the job as it is, where no file's rules have seen it. */
export function checkGangCount(spec: JobSpec): void {
  checkGangSize(spec, ([key], text) => {
    throw new Refusal(
      'invalid-job',
      `Job ${spec.name} cannot have ${spec.instances} instances: ${String(key)} ${text}.`,
    );
  });
}
