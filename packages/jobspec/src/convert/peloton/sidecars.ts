// A pod of several containers. The first is the main task, and the others are its sidecars.
import type { JobSidecar } from '../../job-spec.js';
import { unlessEmpty } from '../../plain-data.js';
import { jobNameOf, type PartialTask } from '../common.js';
import type { Fields } from '../fields.js';

/** Mesos runs a group only on its default executor and its own containerizer. */
export function asMember({ executor, ...task }: PartialTask, source: Fields): PartialTask {
  if (executor) source.unsupported([], 'a pod with sidecars cannot have a custom executor');
  if (task.container?.type !== 'docker') return task;
  const { privileged, parameters, network, ...container } = task.container;
  if (privileged ?? parameters ?? network === 'none')
    source.unsupported([], 'a pod with sidecars cannot be privileged, have Docker parameters, or be without a network');
  source.note([], 'its image runs on the Mesos containerizer, since Docker cannot run a pod with sidecars');
  const hasProgram = source.map(source.has('command') ? 'command' : 'entrypoint').uses('value');
  return {
    ...task,
    ...(hasProgram && task.args && { command: task.args, args: undefined }),
    container: { ...container, type: 'mesos', network: network === 'none' ? undefined : network },
  };
}

export function asSidecar(task: PartialTask, source: Fields, main: PartialTask, index: number): JobSidecar {
  const { image, forcePull, volumes, network, networkName } = task.container ?? {};
  if (network && (network !== main.container?.network || networkName !== main.container.networkName))
    source.unsupported([], "a sidecar cannot have another network than the first container's");
  return {
    ...task,
    name: jobNameOf(source.text('name') ?? '') || `sidecar-${index}`,
    resources: task.resources ?? {},
    container: unlessEmpty({ image, forcePull, volumes }),
  };
}
