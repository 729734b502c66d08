import { compileConstraint } from '../../constraints.js';
import type { JobSpec } from '../../job-spec.js';
import { unlessEmpty } from '../../plain-data.js';
import type { Fields } from '../fields.js';

/** Takes from a converted job what a daemon, with its one task on each agent, cannot have. */
export function asDaemon(job: JobSpec, config: Fields): JobSpec {
  if (job.instances > 0) config.note('instanceCount', 'left out, as a daemon has one task on each agent');
  if (job.overrides) {
    const key = config.has('instanceSpec') ? 'instanceSpec' : 'instanceConfig';
    config.unsupported(key, "a daemon's tasks are all alike");
  }
  if (job.preemptible) config.map('sla').note('preemptible', 'left out, as a daemon is never preempted');
  return {
    ...job,
    overrides: undefined,
    preemptible: undefined,
    disruption: undefined,
    placement: undefined,
    // The only others limit the tasks on a host, which one task keeps to.
    constraints: unlessEmpty(job.constraints?.filter((each) => compileConstraint(each).kind === 'match')),
  };
}
