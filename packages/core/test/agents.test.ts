import { describe, expect, it } from 'vitest';
import { AgentDirectory, totalResources } from '@paceline/core';
import { v1 } from '@paceline/mesos/codec';
import { readRecording } from '@paceline/testkit/recordings';
import { received, scalar } from './messages.js';

const infoOf = (id, cpus) => ({ id: { value: id }, hostname: `host-${id}`, resources: [scalar('cpus', cpus)] });

/** A GET_AGENTS answer from agent ids and their cpus. */
function answer(cpusById, recoveredIds = [], active = true) {
  return v1.master.Response.GetAgents.fromObject({
    agents: Object.entries(cpusById).map(([id, cpus]) => ({
      agent_info: infoOf(id, cpus),
      total_resources: [scalar('cpus', cpus)],
      active,
      version: '1.11.0',
    })),
    recovered_agents: recoveredIds.map((id) => infoOf(id, 1)),
  });
}

function directory() {
  const changes = [];
  const agents = new AgentDirectory((before, after) =>
    changes.push(`${(after ?? before).id} ${after?.presence ?? 'forgotten'}`),
  );
  const offer = (agentId, cpus = 1, more = {}) => {
    const { message } = received('O1', agentId, [scalar('cpus', cpus)], { hostname: `host-${agentId}`, ...more });
    agents.noteOffer(message, totalResources(message.resources));
    return agents.get(agentId);
  };
  return { agents, offer, takeChanges: () => changes.splice(0) };
}
const cpusOf = (agent) => agent.capacity.scalarsMilli.get('cpus') / 1000;

describe('reading the agents from the master', () => {
  it('gives each its own hostname and capacity, and they can be listed', () => {
    const { agents } = directory();
    agents.sync(answer({ S1: 4, S2: 8 }));
    expect([...agents.values()].map((agent) => [agent.id, agent.hostname, cpusOf(agent)])).toEqual([
      ['S1', 'host-S1', 4],
      ['S2', 'host-S2', 8],
    ]);
  });

  it("understands real Mesos' answer", () => {
    const { agents } = directory();
    const { answerBytes } = readRecording('mixed-resources').find(({ operator }) => operator?.type === 'GET_AGENTS');
    agents.sync(v1.master.Response.decode(Buffer.from(answerBytes, 'base64')).get_agents);
    const [agent] = agents.values();
    expect(agent).toMatchObject({ hostname: 'localhost', url: 'http://localhost:15051', presence: 'active' });
    expect([cpusOf(agent), Object.fromEntries(agent.attributes)]).toEqual([6, { rack: 'r1', gen: '3' }]);
  });

  it('announces only the agents that changed or left, and forgets those that left', () => {
    const { agents, takeChanges } = directory();
    agents.sync(answer({ S1: 4, S2: 4, S3: 4 }));
    expect(takeChanges()).toEqual(['S1 active', 'S2 active', 'S3 active']);
    agents.sync(answer({ S1: 4, S2: 2 }));
    expect(takeChanges()).toEqual(['S2 active', 'S3 forgotten']);
    expect([agents.size, cpusOf(agents.get('S2'))]).toEqual([2, 2]);
  });

  it('keeps an agent that left for as long as tasks are on it', () => {
    const { agents, takeChanges } = directory();
    agents.sync(answer({ S1: 4 }));
    agents.retain('S1', 'host-S1');
    agents.sync(answer({}));
    agents.sync(answer({}));
    expect(takeChanges()).toEqual(['S1 active', 'S1 gone']);
    agents.release('S1');
    expect([takeChanges(), agents.size]).toEqual([['S1 forgotten'], 0]);
  });

  it('does not take a recovered or a deactivated agent for one that left', () => {
    const { agents, takeChanges } = directory();
    agents.sync(answer({ S1: 1, S2: 1 }));
    takeChanges();
    agents.sync(answer({ S1: 1 }, ['S2'], false));
    expect(takeChanges()).toEqual(['S1 inactive', 'S2 inactive']);
  });

  it('does not let an older answer remove an agent that has made an offer since', () => {
    const { agents, offer } = directory();
    offer('early');
    agents.beginSync();
    offer('late');
    agents.sync(answer({}));
    expect([...agents.values()].map(({ id }) => id)).toEqual(['late']);
  });

  it('does not let an older answer bring back an agent that has been lost since', () => {
    const { agents, offer } = directory();
    offer('S1');
    agents.beginSync();
    agents.noteGone('S1');
    agents.sync(answer({ S1: 1 }));
    expect(agents.size).toBe(0);
    agents.sync(answer({ S1: 1 }));
    expect(agents.size).toBe(1);
  });
});

describe('offers', () => {
  it('stand in for a master that refuses the operator API', () => {
    const { agents, offer } = directory();
    offer('S1', 4);
    expect(offer('S1', 1)).toMatchObject({ hostname: 'host-S1', isCapacityKnown: false, presence: 'active' });
    expect(cpusOf(agents.get('S1'))).toBe(4);
  });

  it('give attributes as text, and the fault domain', () => {
    const attributes = [
      { name: 'rack', type: 'TEXT', text: { value: 'r1' } },
      { name: 'rack', type: 'TEXT', text: { value: 'second' } },
      { name: 'gen', type: 'SCALAR', scalar: { value: 3.14159 } },
      {
        name: 'slots',
        type: 'RANGES',
        ranges: {
          range: [
            { begin: 5, end: 9 },
            { begin: 1, end: 2 },
          ],
        },
      },
      { name: 'tags', type: 'SET', set: { item: ['b', 'a'] } },
    ];
    const domain = { fault_domain: { region: { name: 'eu' }, zone: { name: 'eu-1' } } };
    expect(Object.fromEntries(directory().offer('S1', 1, { attributes, domain }).attributes)).toEqual({
      rack: 'r1',
      gen: '3.142',
      slots: '[1-2,5-9]',
      tags: '{a,b}',
      '@region': 'eu',
      '@zone': 'eu-1',
    });
  });

  it('announce changed attributes, and cost nothing when they are the same', () => {
    const { offer, takeChanges } = directory();
    const inRack = (value) => offer('S1', 1, { attributes: [{ name: 'rack', type: 'TEXT', text: { value } }] });
    expect(inRack('r1')).toBe(inRack('r1'));
    expect(takeChanges()).toHaveLength(1);
    expect(inRack('r2').attributes.get('rack')).toBe('r2');
    expect(takeChanges()).toHaveLength(1);
  });

  it('tell of scheduled maintenance, and of its cancellation', () => {
    const { offer } = directory();
    const unavailability = { start: { nanoseconds: 5e9 }, duration: { nanoseconds: 1e9 } };
    expect(offer('S1', 1, { unavailability }).maintenance).toEqual({ startMs: 5000, endMs: 6000 });
    expect(offer('S1').maintenance).toBeUndefined();
  });

  it("give the agent's own address", () => {
    const url = { scheme: 'https', address: { ip: '::1', port: 5052 } };
    expect(directory().offer('S1', 1, { url }).url).toBe('https://[::1]:5052');
  });
});
