// Tells the members of a gang of each other, and stores their attempt.
import { gangVariablesOf, peerPortOf, type GangValue } from '@paceline/jobspec';
import { buildBatch, type BuildBatch, type TaskSpec } from '@paceline/taskbuilder';
import { attemptOf, nextAttemptNumberOf } from '../jobs/gang.js';
import type { Job } from '../jobs/job.js';
import { required } from '../records/assert.js';
import type { AttemptRecord } from '../records/stored.js';
import type { Assignment, Task } from '../tasks/task.js';
import type { Build } from './launch.js';

const assignmentOf = ({ assignment }: Task): Assignment => required(assignment, "a new task's job");

/** The build holds one whole gang. Its specs gain the variables that tell of the gang. */
export function withGangVariables(build: Build): Build {
  const members = build.launches.flatMap(({ tasks }) => tasks).sort((a, b) => a.instance - b.instance);
  const byRequest = new Map(members.map((task) => [assignmentOf(task).template.request, task]));
  const memberOf = (request: BuildBatch['specs'][number]): Task => required(byRequest.get(request), 'a member');
  let ports: Map<Task, readonly number[]> | undefined;
  const addressOf = (task: Task, name: string): string => {
    ports ??= foreseePorts(build, memberOf);
    const at = assignmentOf(task).template.outline.ports?.findIndex((port) => port.name === name) ?? -1;
    const host = task.hostname.includes(':') ? `[${task.hostname}]` : task.hostname;
    return `${host}:${ports.get(task)?.[at] ?? 0}`;
  };
  const textOf = (value: GangValue, job: Job): string => {
    if (value === 'gangSize') return String(members.length);
    if (value === 'gangAttempt') return String(nextAttemptNumberOf(job));
    const port = peerPortOf(value);
    return members.map((task) => (port === undefined ? task.hostname : addressOf(task, port))).join(',');
  };
  const texts = new Map<GangValue, string>();
  const specs = build.batch.specs.map((request) => {
    const member = memberOf(request);
    const { job, version } = assignmentOf(member);
    const envOf = ({ env }: Pick<TaskSpec, 'env'>, sidecar?: number): TaskSpec['env'] => {
      const variables = gangVariablesOf(version.spec, member.instance, sidecar).map(([name, value]) => {
        const text = texts.get(value) ?? textOf(value, job);
        texts.set(value, text);
        return [name, text] as const;
      });
      return { ...env, ...Object.fromEntries(variables) };
    };
    const spec = typeof request.spec === 'string' ? (JSON.parse(request.spec) as TaskSpec) : request.spec;
    const sidecars = spec.sidecars?.map((sidecar, at) => ({ ...sidecar, env: envOf(sidecar, at) }));
    return { ...request, spec: JSON.stringify({ ...spec, env: envOf(spec), sidecars }) };
  });
  return { ...build, batch: { ...build.batch, specs } };
}

/** The builder picks ports by the offers and the rotation alone, so a dry run of bare tasks gets the same ones. */
function foreseePorts(
  { batch, launches }: Build,
  memberOf: (request: BuildBatch['specs'][number]) => Task,
): Map<Task, readonly number[]> {
  const specs = batch.specs.map((request) => {
    const spec = { ...assignmentOf(memberOf(request)).template.outline, secrets: undefined, healthCheck: undefined };
    return { ...request, hash: `${request.hash} ports`, spec: JSON.stringify(spec) };
  });
  const built = buildBatch({ ...batch, specs }).launches;
  const byTask = new Map<Task, readonly number[]>();
  launches.forEach(({ tasks }, at) => {
    const ports = [...(built[at]?.ports ?? [])];
    for (const task of tasks) byTask.set(task, ports.splice(0, assignmentOf(task).template.outline.ports?.length ?? 0));
  });
  return byTask;
}

export function nextAttemptOf(job: Job, members: readonly Task[], nowMs: number): AttemptRecord {
  return {
    number: nextAttemptNumberOf(job),
    execution: job.record.execution,
    firstRun: Math.min(...members.map(({ run }) => run)),
    size: members.length,
    launchedAtMs: nowMs,
    successes: 0,
    retriesSpent: attemptOf(job)?.retriesSpent ?? 0,
  };
}
