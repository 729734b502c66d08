// An instance with volumes has only one agent to wait for. Room there that is not reserved for it is earmarked.
import { needBeyond } from '@paceline/taskbuilder';
import type { Agent } from '../../cluster/agent.js';
import { beyond, covers, larger } from '../../volumes/amounts.js';
import type { Home } from '../../volumes/home.js';
import { Earmark, inPrecedence } from '../earmarks/earmark.js';
import { SHORT_PATIENCE_MS } from '../earmarks/earmarks.js';
import { endingTasksOn, fitsBesideServices } from '../free-room.js';
import { mayHaveTask } from './launching.js';
import type { HomeNeeds } from './needs.js';
import { reservedIn } from './shown.js';
import { Visit } from './visit.js';
import { poolAtLimit, wishOf, type Wish } from './wishes.js';

export class Earmarking {
  readonly #around: HomeNeeds;
  readonly #byHome = new Map<Home, Earmark>();

  constructor(around: HomeNeeds) {
    this.#around = around;
  }

  /** Makes or ends the instance's earmark. */
  follow(wish: Wish): void {
    const { context, earmarks, offers } = this.#around;
    const { home, job, next: template, agent } = wish;
    const isNeeded = this.#isNeeded(wish);
    const own = this.#byHome.get(home);
    if (own && earmarks.all.has(own)) {
      if (isNeeded && own.agent === agent && own.template === template) return;
      earmarks.end(own);
    }
    this.#byHome.delete(home);
    if (!isNeeded || !job || !template || !agent || earmarks.letdownOn(job, agent) === 'short') return;
    const earmark = new Earmark('volume', { job, template }, agent, context.nowMs, home.instance);
    this.#byHome.set(home, earmark);
    earmarks.add(earmark, undefined);
    offers.revive();
  }

  /** Ends those whose room has not come, though no task is left to wait for. */
  review(): void {
    const { context, earmarks } = this.#around;
    for (const home of [...this.#byHome.keys()]) this.follow(wishOf(home, this.#around));
    for (const [home, earmark] of this.#byHome) {
      const isShort = home.isDue && endingTasksOn(earmark.agent, this.#around).count === 0;
      earmark.shortSinceMs = isShort ? (earmark.shortSinceMs ?? context.nowMs) : undefined;
      if (context.nowMs >= (earmark.shortSinceMs ?? Infinity) + SHORT_PATIENCE_MS) earmarks.giveUp(earmark, 'short');
    }
  }

  /** Whether the instance may spend the agent's earmarked offers: it has an earmark, and no other work's comes first. */
  hasTurn(home: Home, agent: Agent): boolean {
    const own = this.#byHome.get(home);
    if (!own) return false;
    const all = inPrecedence(this.#around.earmarks.on(agent));
    return all.find((earmark) => earmark === own || earmark.cause !== 'volume') === own;
  }

  #isNeeded(wish: Wish): boolean {
    const { home, job, task, next, agent, anchor, totalMilli } = wish;
    const record = anchor?.record;
    if (task || !job || !next || !record || !agent?.takesTasks) return false;
    if (record.phase === 'creating' || !mayHaveTask(wish, this.#around)) return false;
    if (poolAtLimit(job, beyond(totalMilli, record.reservedMilli)) !== undefined) return false;
    // What the agent sets aside for the role cannot be labelled, so it counts in neither.
    const listedMilli = reservedIn([agent.info.storage], record);
    const offeredMilli = reservedIn(new Visit(this.#around, agent, record.role).storage, record);
    if (covers(larger(listedMilli, offeredMilli), totalMilli) && home.lack === undefined) return false;
    const need = needBeyond(next.taskNeed, new Map(Object.entries(listedMilli)));
    return fitsBesideServices({ need, role: next.role }, agent, this.#around);
  }
}
