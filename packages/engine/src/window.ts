import type { Allowance } from '@paceline/planner';

const FIRST_SIZE = 512;
const FULL_SIZE = 16_384;
/** A user's answer waits for two commits and a few turns, and each of those takes longer the more is under way. */
const SIZE_WHILE_ASKED = 2048;
/** The window grows by one for each this many updates, and so reaches FULL_SIZE after about 60,000 tasks. */
const UPDATES_PER_GROWTH = 12;
/** Keeps one turn of the event loop short, and lets the builder start early. */
const TURNS_PER_WINDOW = 8;
const MAX_SHARE = 1024;

export const NO_ROOM: Allowance = { share: 0, limit: 0 };

/**
 * How many tasks one turn may place, while `underWay` tasks and updates are between the planner and the master.
 * The window starts small: until the JIT has compiled the path of a task, a full one would keep the API waiting.
 */
export function roomInWindow(underWay: number, updatesSinceStart: number, isAsked: boolean): Allowance {
  const grownSize = FIRST_SIZE + Math.floor(updatesSinceStart / UPDATES_PER_GROWTH);
  const size = Math.min(grownSize, isAsked ? SIZE_WHILE_ASKED : FULL_SIZE);
  const share = Math.min(MAX_SHARE, Math.floor(size / TURNS_PER_WINDOW));
  return underWay + share <= size ? { share, limit: size - underWay } : NO_ROOM;
}
