// Folds the states of a main task and its sidecars into the one status that the rest of the planner sees.
import { fateOf, healthOf, type Fate } from '@paceline/core';
import type { MesosTaskState, StatusReport } from '@paceline/mesos/codec';
import type { TaskSpec } from '@paceline/taskbuilder';
import type { MemberStatus, Readiness, TaskStatus } from '../records/stored.js';
import { failedMemberOf, hasExited, isAlive } from './members.js';
import { readinessAfter } from './readiness.js';
import { fateAfter, nextStatus } from './statuses.js';
import type { Task } from './task.js';

type Members = readonly [main: MemberStatus, ...sidecars: MemberStatus[]];

const LIFE: readonly (MesosTaskState | undefined)[] = ['TASK_STAGING', 'TASK_STARTING', 'TASK_RUNNING', 'TASK_KILLING'];
const UNHEARD: MemberStatus = { health: 'unknown', hasRun: false };

/** What an update of member `number` makes of its pod. Undefined if it says nothing new. */
export function nextPodStatus(
  task: Task,
  number: number,
  report: StatusReport,
  state: MesosTaskState,
  nowMs: number,
): { status: TaskStatus; fate: Fate } | undefined {
  const specs = task.assignment?.template.members ?? [];
  const members = membersAfter(task, number, report, state);
  if (!members) return undefined;
  const counted = members.flatMap((member, at) => (at === 0 || isCounted(member) ? [{ member, spec: specs[at] }] : []));

  // What the master says of the main task in place of its executor, it says of the whole group.
  const [main] = members;
  const isFromMaster = !isAlive(main) && !hasExited(main);
  if (isFromMaster && number > 0) return { status: { ...task.status, members }, fate: task.fate };
  const ofPod = isFromMaster
    ? { ...report, state, healthy: undefined }
    : {
        source: report.source,
        ...reportOn(members),
        healthy: specs.some(({ healthCheck }) => healthCheck) ? healthyOf(counted) : undefined,
        needsAck: report.needsAck && state !== 'TASK_DROPPED',
      };
  const fate = fateAfter(ofPod, ofPod.state);
  const next = nextStatus(task, ofPod, ofPod.state, fate, nowMs) ?? task.status;

  const readiness = readinessOf(counted);
  const hasTurned = (readiness?.state === 'passing') !== (task.status.readiness?.state === 'passing');
  // A pod that ends before it runs as a whole has not failed to start, if the member that ended it did run.
  const hasRun = members.every((member) => member.hasRun) || (next.ended && (failedMemberOf(members) ?? main).hasRun);
  const status: TaskStatus = {
    ...next,
    sinceMs: hasTurned && fate === 'live' ? nowMs : next.sinceMs,
    reached: hasRun ? 'running' : next.reached,
    readiness,
    members,
  };
  return { status, fate };
}

function membersAfter(task: Task, number: number, report: StatusReport, state: MesosTaskState): Members | undefined {
  const { members: specs = [], sidecarNames = [] } = task.assignment?.template ?? {};
  const known = task.status.members ?? [UNHEARD, ...sidecarNames.map((name) => ({ ...UNHEARD, name }))];
  // A task that was adopted after a restore may have more sidecars than its job's file.
  const [main = UNHEARD, ...sidecars] = Array.from(
    { length: Math.max(known.length, number + 1) },
    (_, at) => known[at] ?? { ...UNHEARD, name: String(at) },
  );
  const after = memberAfter(sidecars[number - 1] ?? main, report, state, specs[number]);
  if (!after) return undefined;
  if (number > 0) return [main, ...sidecars.with(number - 1, after)];
  if (!hasExited(after)) return [after, ...sidecars];
  // The agent has been heard from, so the sidecars that were out of reach are waited for again.
  const isInDoubt = ({ mesosState }: MemberStatus): boolean => !!mesosState && fateOf(mesosState) === 'in-doubt';
  return [after, ...sidecars.map((one) => (isInDoubt(one) ? { ...one, mesosState: undefined } : one))];
}

function memberAfter(
  before: MemberStatus,
  report: StatusReport,
  mesosState: MesosTaskState,
  spec: TaskSpec | undefined,
): MemberStatus | undefined {
  if (before.mesosState && fateOf(before.mesosState) === 'ended') return undefined;
  const isLive = fateOf(mesosState) === 'live';
  if (isLive && LIFE.indexOf(mesosState) < LIFE.indexOf(before.mesosState)) return undefined;
  // Once one member fails its health check, the executor calls all of them unhealthy as it kills them.
  const isRunning = mesosState === 'TASK_RUNNING';
  const health = isRunning && report.healthy !== undefined ? healthOf(report) : before.health;
  const readiness = isRunning ? readinessAfter(before.readiness, report, spec) : before.readiness;
  const isSame = mesosState === before.mesosState && health === before.health && readiness === before.readiness;
  // The same state may still end the task, as when its agent is removed for good.
  if (isSame && fateAfter(report, mesosState) !== 'ended') return undefined;
  const hasRun = before.hasRun || isRunning || mesosState === 'TASK_FINISHED';
  const { reason, message } = report;
  return { name: before.name, mesosState, health, readiness, hasRun, ...(!isLive && { reason, message }) };
}

/** A sidecar that has finished, or that Mesos never had, has no say in whether the pod runs or is ready. */
function isCounted({ mesosState, hasRun }: MemberStatus): boolean {
  return mesosState !== 'TASK_FINISHED' && (hasRun || mesosState !== 'TASK_UNKNOWN');
}

/** A sidecar that is out of reach is not waited for. If it returns, it is killed as a stray. */
function reportOn(members: Members): Pick<StatusReport, 'reason' | 'message'> & { state: MesosTaskState } {
  const [main, ...sidecars] = members;
  if (hasExited(main) && !sidecars.some(isAlive)) {
    const failed = failedMemberOf(members);
    const { mesosState = 'TASK_KILLED', reason, message } = failed?.mesosState === 'TASK_FAILED' ? failed : main;
    return { state: mesosState, reason, message };
  }
  const isEnding = (member: MemberStatus): boolean =>
    member.mesosState === 'TASK_KILLING' || (hasExited(member) && (member === main || isCounted(member)));
  const unexplained = { reason: undefined, message: undefined };
  if (members.some(isEnding)) return { state: 'TASK_KILLING', ...unexplained };
  if (main.hasRun && sidecars.filter(isCounted).every(({ hasRun }) => hasRun))
    return { state: 'TASK_RUNNING', ...unexplained };
  const isStarting = members.some(({ mesosState, hasRun }) => hasRun || mesosState === 'TASK_STARTING');
  return { state: isStarting ? 'TASK_STARTING' : 'TASK_STAGING', ...unexplained };
}

interface Counted {
  readonly member: MemberStatus;
  readonly spec: TaskSpec | undefined;
}

/** True also once every member with a health check has finished. */
function healthyOf(counted: readonly Counted[]): boolean | undefined {
  if (counted.some(({ member }) => member.health === 'unhealthy')) return false;
  return counted.every(({ member, spec }) => member.health === 'healthy' || !spec?.healthCheck) || undefined;
}

function readinessOf(counted: readonly Counted[]): Readiness | undefined {
  const all = counted.flatMap(({ member: { name, readiness = { state: 'pending' } }, spec }): Readiness[] => {
    if (!spec?.readiness) return [];
    const { state, fault } = readiness;
    return [
      name === undefined || fault === undefined ? readiness : { state, fault: `${fault} from the sidecar ${name}` },
    ];
  });
  return all.find(({ state }) => state === 'failing') ?? all.find(({ state }) => state === 'pending') ?? all[0];
}
