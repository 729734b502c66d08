// Schedules in the simulation: what users do with them, and clocks that are set wrong.
import type { Commands } from '@paceline/planner';
import { jobWith, OPERATOR, type World } from './world/world.js';

const TEMPLATES = ['tick', 'tock'];
const TIMES = [
  { cron: '* * * * *' },
  { cron: '*/2 * * * *', timeZone: 'Europe/Berlin' },
  { every: '1m' },
  { on: 'trigger' },
];

function submitTemplate(commands: Commands, { chance }: World) {
  const schedule = {
    ...chance.oneOf(TIMES),
    overlap: chance.oneOf(['skip', 'queue', 'replace', 'allow']),
    catchUp: chance.oneOf(['latest', 'all']),
    deadline: chance.oneOf(['30s', '5m']),
    keep: chance.between(0, 2),
  };
  const spec = jobWith({
    name: chance.oneOf(TEMPLATES),
    kind: 'batch',
    instances: chance.oneOf([0, 1, 1, 2, 3]),
    command: chance.oneOf(['true', 'sleep 5', 'sleep 70', 'exit 1']),
    retries: chance.between(0, 1),
    ...(chance.happens(0.9) && { schedule }),
  });
  return commands.submit(spec, { ...OPERATOR, start: true });
}

function changeTemplate(commands: Commands, world: World) {
  const name = world.chance.oneOf(TEMPLATES);
  if (world.views.poolOfJob(name) === undefined) return submitTemplate(commands, world);
  const verb = world.chance.oneOf(['trigger', 'trigger', 'trigger', 'stop', 'start', 'delete', 'rollBack'] as const);
  return verb === 'rollBack' ? commands.rollBack(name, undefined, OPERATOR) : commands[verb](name, OPERATOR);
}

export const SCHEDULE_ACTIONS = [submitTemplate, submitTemplate, changeTemplate, changeTemplate, changeTemplate];

/** The leader's wall clock is wrong for the rest of its term, so its successor's is behind or ahead of it. */
export function skewClock({ leader, chance }: World) {
  if (!leader) return;
  const { clock, engine } = leader;
  const { views } = engine;
  const skewMs = chance.oneOf([-90_000, -2000, 2000, 61_000, 200_000, 600_000]);
  Object.defineProperty(clock, 'skewMs', { configurable: true, get: () => (engine.views === views ? skewMs : 0) });
}

/** A story can settle only once nothing fires any more. */
export function stopTemplates(commands: Commands, { views }: World) {
  for (const { name, status } of views.jobs({ limit: 100 }).items)
    if (status === 'scheduled') commands.stop(name, OPERATOR);
}
