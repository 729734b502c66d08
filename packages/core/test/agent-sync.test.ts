import { AgentDirectory } from '@paceline/core';
import { expect, it } from 'vitest';
import { scalar } from './messages.js';

/** How often two syncs look at an entry of the master's answer. */
function looksFor(agentCount) {
  let looks = 0;
  const agents = Array.from({ length: agentCount }, (_, at) => ({
    get agent_info() {
      looks++;
      return { id: { value: `S${at}` }, hostname: `host-${at}` };
    },
    total_resources: [scalar('cpus', 4)],
    active: true,
    version: '1.11.0',
  }));
  const directory = new AgentDirectory(() => {});
  directory.sync({ agents });
  directory.sync({ agents });
  expect([...directory.values()]).toHaveLength(agentCount);
  return looks;
}

it("reads the master's list of agents in linear, not quadratic, work", () => {
  expect(looksFor(1000)).toBeLessThanOrEqual(10 * looksFor(100));
});
