import type { Owners } from './owners.js';

/** Draws the conclusions from agents that have come, gone, or begun or ceased to drain. */
export function reviewChangedAgents({
  context,
  cluster,
  offers,
  maintenance,
  tasks,
  placement,
  daemons,
}: Owners): void {
  let budget = context.settings.instancesPerTurn;
  for (const agent of cluster.takeChanged()) {
    placement.noteChangedAgent(agent);
    daemons.noteChangedAgent(agent);
    if (maintenance.updateDraining(agent)) {
      // Its offers were declined while it took no tasks.
      if (!agent.isDraining) offers.revive();
      for (const task of tasks.on(agent).ofServices) tasks.markDirty(tasks.instanceOf(task));
      budget -= tasks.on(agent).ofServices.size;
    }
    if (agent.isDraining && tasks.on(agent).count === 0) maintenance.acceptInverseOffer(agent);
    if (budget <= 0) return;
  }
}
