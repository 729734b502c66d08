// What to change when a job's constraints or size rule the agents out.
import { counted } from '@paceline/text';
import type { Agent } from '../cluster/agent.js';
import { isLargeEnough, meetsFixedConstraints } from '../placement/agent-filters.js';
import { EvenCheck, type Check } from '../placement/constraints/checks.js';
import { NO_ROOM_PATIENCE_MS } from '../placement/constraints/values-with-room.js';
import { couldHost } from '../placement/fit.js';
import { hasRoomByCount } from '../placement/free-room.js';
import type { PendingGroup } from '../placement/pending-group.js';
import type { Surroundings } from '../placement/stages.js';
import { listed } from './wording.js';

const sorted = (texts: readonly string[]): string[] => [...new Set(texts)].sort();
const valuesOf = (agents: readonly Agent[], field: string): string[] =>
  sorted(agents.flatMap((agent) => agent.fieldValue(field) ?? []));

export function constraintAdvice(group: PendingGroup, around: Surroundings): string[] {
  const { fixed, counting } = group.constraints;
  const agents = [...around.cluster.agents.values()].filter(({ mode }) => mode !== 'gone');
  const unmet = [...fixed, ...counting].flatMap((check) => unmetAnywhere(check, agents) ?? []);
  if (unmet.length > 0) return [...new Set(unmet)];
  const admitted = agents.filter((agent) => meetsFixedConstraints.count(group, agent, around) > 0);
  if (admitted.length === 0) {
    return [`No agent meets ${listed(fixed.map(({ constraint }) => constraint.text))} together. Loosen one of them.`];
  }
  if (admitted.every((agent) => isLargeEnough.count(group, agent, around) === 0)) {
    return ['No agent that the job may use could hold a task, even when empty. Ask for less, or add a larger agent.'];
  }
  const hosts = admitted.filter((agent) => couldHost(group, agent, around));
  return hosts.length === 0 ? [] : counting.flatMap((check) => countAdvice(group, check, hosts, around) ?? []);
}

function unmetAnywhere(check: Check, agents: readonly Agent[]): string | undefined {
  const { field, text, kind } = check.constraint;
  const values = valuesOf(agents, field);
  if (values.length === 0 && check.allowance(undefined) === 0) {
    if (field.startsWith('@')) return `No agent has ${field}. Give the agents a --domain, or remove the constraint.`;
    const names = sorted(agents.flatMap(({ info }) => [...info.attributes.keys()])).filter((name) => name[0] !== '@');
    return `No agent has the attribute ${field}. The agents have ${names.length > 0 ? listed(names) : 'no attributes'}.`;
  }
  if (kind !== 'match' || agents.some((agent) => check.allowance(agent.fieldValue(field)) > 0)) return undefined;
  const existing = values.length === 1 ? `The only value of ${field} is` : `The values of ${field} are`;
  return `No agent meets ${text}. ${existing} ${listed(values)}.`;
}

function countAdvice(
  group: PendingGroup,
  check: Check,
  hosts: readonly Agent[],
  around: Surroundings,
): string | undefined {
  const { constraint } = check;
  const { field, text } = constraint;
  const values = valuesOf(hosts, field);
  const open = values.filter((value) => check.allowance(value) > 0);
  if (constraint.kind === 'limit' && open.length === 0) {
    const most = `${counted(constraint.maxPerValue * values.length, 'task')} on the ${counted(values.length, 'value')}`;
    return `${text} allows ${most} of ${field} that suit the job. Scale it down, loosen the constraint, or add agents.`;
  }
  const isHeldBack = (agent: Agent): boolean =>
    group.constraints.allowance(check, agent) === 0 && hasRoomByCount(group.template, agent, around);
  if (!hosts.some(isHeldBack)) return undefined;
  if (constraint.kind === 'together')
    return `${text} keeps the job's tasks in ${listed(open) || 'a value that takes none'}.`;
  if (!(check instanceof EvenCheck)) return undefined;
  const wanted = `${counted(check.constraint.minValues, 'value')} of ${field}`;
  if (values.length < check.constraint.minValues)
    return `${text} needs ${wanted}, and the agents that suit the job have ${values.length}. Lower the count, or add agents.`;
  if (check.isShortOfValuesWithRoom)
    return `${text} needs room in ${wanted}, and waits for ${listed(open)}. Lower the count, or make room there.`;
  const patience = `A value that has had no room for ${NO_ROOM_PATIENCE_MS / 1000} s stops holding the others back`;
  return `${text} waits for room in ${listed(open)}. ${patience}${check.constraint.minValues > 1 ? ', unless the count demands it' : ''}.`;
}
