import { checkEach, checkName, checkNumber, checkObject } from './checks.js';
import { invalidTask, TaskBuildError } from './errors.js';
import { executorResourcesOf, LEAST_EXECUTOR_RESOURCES, MAX_SIDECARS, membersOf, sharedDirFault } from './pod.js';
import type { TaskSpec } from './task-spec.js';

const MAX_EXECUTOR_SCALAR = 1e12;
const POD_KEYS = ['executor', 'revocable', 'reservations', 'timeLimitMs', 'sidecars'] as const;

/** Call once the main task is known to be valid. `checkTask` checks one member. */
export function checkPod(spec: TaskSpec, checkTask: (member: TaskSpec) => void): void {
  const { sidecars = [], sharedDirs, executor, container } = spec;
  checkEach(sidecars, 'sidecars', checkObject);
  if (sidecars.length === 0) return;
  if (sidecars.length > MAX_SIDECARS) throw invalidTask('sidecars', `must number at most ${MAX_SIDECARS}`);
  if (executor) throw invalidTask('executor', "cannot go with sidecars, which run on Mesos' default executor");
  if (container?.type === 'docker') throw invalidTask('container.type', 'must be "mesos" in a task with sidecars');
  const members = membersOf(spec);
  const ports = [...(spec.ports ?? [])];
  checkEach(sidecars, 'sidecars', (sidecar, place, index) => {
    const given = sidecar as Partial<TaskSpec>;
    checkName(sidecar.name, `${place}.name`);
    if (sidecars.findIndex(({ name }) => name === sidecar.name) < index)
      throw invalidTask(`${place}.name`, 'is used twice');
    const misplaced = given.container?.network ? 'container.network' : POD_KEYS.find((key) => given[key] !== undefined);
    if (misplaced) throw invalidTask(`${place}.${misplaced}`, 'can be given only for the main task');
    if (given.container?.type === 'docker') throw invalidTask(`${place}.container.type`, 'must be "mesos"');
    try {
      checkTask(members[index + 1] as TaskSpec);
    } catch (error) {
      throw error instanceof TaskBuildError ? new TaskBuildError(error.code, `${place}.${error.message}`) : error;
    }
    checkEach(sidecar.ports, `${place}.ports`, (own, at) => {
      if (ports.some(({ name, port }) => name === own.name || (port && port === own.port)))
        throw invalidTask(at, "has the name or the number of another member's port");
      ports.push(own);
    });
  });
  for (const [name, least] of Object.entries(LEAST_EXECUTOR_RESOURCES)) {
    const amount = executorResourcesOf(spec)[name] as number;
    checkNumber(amount, `executorResources.${name}`, MAX_EXECUTOR_SCALAR);
    if (amount < least) throw invalidTask(`executorResources.${name}`, `must be at least ${least}`);
  }
  const haveImages = members.every((member) => member.container?.image);
  checkEach(sharedDirs, 'sharedDirs', (path, place, index) => {
    checkName(path, place);
    const fault = sharedDirs?.indexOf(path) === index ? sharedDirFault(path, haveImages) : 'is listed twice';
    if (fault) throw invalidTask(place, fault);
  });
}
