import { describe, expect, test } from 'vitest';
import { amounts, brief, setUp, task } from './harness.js';

const T = { value: 't' };

function launched(command, { fields, info, ...options } = {}) {
  const world = setUp(options);
  const framework = world.join(info);
  const offer = framework.offer();
  framework.launch(offer, [task(offer, 't', command, fields)]);
  return { ...world, framework, agent_id: offer.agent_id, agent: offer.agent_id.value };
}

function running(options) {
  const world = launched('sleep infinity', options);
  world.framework.drain();
  return world;
}

describe('simulated tasks', () => {
  test.each([
    ['./anything', 0, 'FINISHED'],
    ['exit 3', 0, 'FAILED'],
    ['sleep 1.5', 1500, 'FINISHED'],
    ['echo hi && exec sleep 2m; exit 1', 120_000, 'FAILED'],
  ])('%s ends after %i ms', (command, ms, end) => {
    const { framework, clock } = launched(command);
    const early = framework.story();
    clock.advance(Math.max(0, ms - 1));
    expect(framework.story()).toEqual([]);
    clock.advance(1);
    expect([...early, ...framework.story()]).toEqual(['STARTING', 'RUNNING', end]);
  });

  test('a behaviour overrides the command, and the end is reported', () => {
    const ends = [];
    const behaviour = ({ taskId }) => (taskId === 't' ? { startDelayMs: 5, outcome: 'launch-failed' } : undefined);
    const { framework, clock, agent } = launched('true', { behaviour, onTaskEnd: (end) => ends.push(end) });
    clock.advance(5);
    expect(framework.story()).toEqual(['FAILED CONTAINER_LAUNCH_FAILED']);
    expect(ends).toEqual([{ taskId: 't', agentId: agent, state: 'TASK_FAILED' }]);
  });

  test('a health check passes until a fault turns it, and then kills at its limit', () => {
    const health_check = { type: 'TCP', tcp: { port: 1 }, interval_seconds: 1, consecutive_failures: 2 };
    const { framework, faults, clock } = launched('sleep 60', { fields: { health_check } });
    expect(framework.story().at(-1)).toBe('RUNNING TASK_HEALTH_CHECK_STATUS_UPDATED healthy');
    faults.setHealth({ taskId: 't', healthy: false });
    clock.advance(1000);
    const unhealthy = 'RUNNING TASK_HEALTH_CHECK_STATUS_UPDATED unhealthy';
    expect(framework.story()).toEqual([unhealthy, unhealthy, 'KILLING', 'KILLED unhealthy']);
  });
});

describe('updates', () => {
  test('are sent again after 10, 20 and 40 seconds, and at once on resubscribing', () => {
    const { framework, clock, join } = launched('sleep infinity');
    const [{ uuid }] = framework.statuses();
    for (const waitMs of [10_000, 20_000, 40_000]) {
      clock.advance(waitMs - 1);
      expect(framework.statuses()).toEqual([]);
      clock.advance(1);
      expect(framework.statuses()).toMatchObject([{ uuid }]);
    }
    expect(join({ id: framework.id }).statuses()).toMatchObject([{ uuid }]);
  });

  test('stay put for an acknowledgement of another agent, task or uuid', () => {
    const { framework } = launched('true');
    const [status] = framework.statuses();
    const uuid = Buffer.alloc(16, 0x44).toString('base64');
    for (const wrong of [{ agent_id: T }, { task_id: { value: 'u' } }, { uuid }]) {
      expect(framework.acknowledge({ ...status, ...wrong }).status).toBe(202);
    }
    expect(framework.statuses()).toEqual([]);
  });

  test('free resources before the end is acknowledged, while the id stays taken', () => {
    const { framework, operator } = launched('true');
    framework.acknowledge(framework.statuses()[0]);
    const offer = framework.offer();
    expect(amounts(offer)).toContain('cpus:4');
    expect(operator('GET_TASKS').tasks).toMatchObject([
      { state: 'TASK_FINISHED', status_update_state: 'TASK_RUNNING' },
    ]);
    framework.launch(offer, [task(offer, 't', 'true')]);
    framework.call('RECONCILE', {});
    expect(framework.statuses().map(brief)).toEqual(['RUNNING', 'ERROR TASK_INVALID', 'RUNNING RECONCILIATION']);
  });
});

describe('a kill', () => {
  test('that names the wrong agent is met with silence', () => {
    const { framework } = running();
    framework.call('KILL', { task_id: T, agent_id: T });
    expect(framework.story()).toEqual([]);
  });

  test('during the launch comes from the agent', () => {
    const { framework } = launched('true', { behaviour: () => ({ startDelayMs: 100 }) });
    framework.call('KILL', { task_id: T });
    expect(framework.drain()).toMatchObject([{ reason: 'REASON_TASK_KILLED_DURING_LAUNCH', source: 'SOURCE_AGENT' }]);
  });

  test('can shorten the grace period but not extend it', () => {
    const { framework, clock } = running({ behaviour: () => ({ stopDelayMs: Infinity }) });
    for (const seconds of [5, 2, 9]) {
      framework.call('KILL', { task_id: T, kill_policy: { grace_period: { nanoseconds: seconds * 1e9 } } });
    }
    clock.advance(1999);
    expect(framework.story()).toEqual(['KILLING']);
    clock.advance(1);
    expect(framework.drain()).toMatchObject([
      { state: 'TASK_KILLED', message: 'Command terminated with signal Killed' },
    ]);
  });

  test('waits for a disconnected agent', () => {
    const { framework, faults, agent } = running();
    faults.disconnectAgent({ agent });
    framework.call('KILL', { task_id: T });
    expect(framework.story()).toEqual([]);
    faults.returnAgent({ agent });
    expect(framework.story()).toEqual(['KILLING', 'KILLED']);
  });
});

describe('agents', () => {
  test('that disconnect lose the tasks of a framework that does not checkpoint', () => {
    const { framework, faults, agent } = running({ info: { checkpoint: false } });
    faults.disconnectAgent({ agent });
    expect(framework.story()).toEqual(['LOST AGENT_DISCONNECTED']);
    expect(framework.take('FAILURE')).toEqual([]);
  });

  test('that return bring a lost task back, whose id was barred meanwhile', () => {
    const { framework, faults, agent, model } = running({ info: { capabilities: [] } });
    faults.partitionAgent({ agent });
    const other = model.addAgent();
    const offer = framework.offers().find(({ agent_id }) => agent_id.value === other.id);
    framework.launch(offer, [task(offer, 't', 'true')]);
    faults.returnAgent({ agent });
    const statuses = framework.drain();
    expect(statuses.map(brief)).toEqual(['LOST AGENT_REMOVED', 'ERROR TASK_INVALID', 'RUNNING AGENT_REREGISTERED']);
    expect(statuses[1].message).toContain('unreachable task');
  });

  test('deliver what ended during a partition', () => {
    const { framework, faults, agent, clock } = launched('sleep 5');
    framework.drain();
    faults.partitionAgent({ agent });
    clock.advance(60_000);
    expect(framework.story()).toEqual(['UNREACHABLE AGENT_REMOVED']);
    faults.clear();
    expect(framework.story()).toEqual(['FINISHED AGENT_REREGISTERED', 'FINISHED']);
    expect(amounts(framework.offer())).toContain('cpus:4');
  });

  test('never get a launch that went into an unnoticed partition', () => {
    const { join, faults, model } = setUp();
    const framework = join();
    faults.partitionAgent({ agent: 'localhost', noticeAfterMs: 75_000 });
    const offer = framework.offer();
    framework.launch(offer, [task(offer, 't', 'true')]);
    framework.call('RECONCILE', {});
    expect([framework.story(), model.tasks()]).toEqual([['STAGING RECONCILIATION'], []]);
    faults.returnAgent({ agent: 'localhost' });
    expect(framework.drain()).toMatchObject([{ state: 'TASK_DROPPED', source: 'SOURCE_AGENT' }]);
  });

  test('that are marked gone stay gone', () => {
    const { framework, operator, agent_id } = running();
    expect(operator('MARK_AGENT_GONE', { agent_id: T }).status).toBe(404);
    operator('MARK_AGENT_GONE', { agent_id });
    framework.call('RECONCILE', { tasks: [{ task_id: T, agent_id }] });
    expect(framework.story()).toEqual([
      'GONE_BY_OPERATOR AGENT_REMOVED_BY_OPERATOR',
      'GONE_BY_OPERATOR RECONCILIATION',
    ]);
  });

  test('that drain with mark_gone leave once the end is acknowledged', () => {
    const { framework, operator, agent_id } = running();
    operator('DRAIN_AGENT', { agent_id, mark_gone: true });
    expect(operator('GET_AGENTS').agents[0].drain_info.state).toBe('DRAINING');
    expect(framework.story()).toEqual(['GONE_BY_OPERATOR AGENT_DRAINING']);
    expect(framework.take('FAILURE')).toEqual([{ agent_id }]);
  });

  test('that miss a failover leave with no word of their tasks', () => {
    const { framework, faults, agent, agent_id, join, clock } = running();
    faults.disconnectAgent({ agent });
    faults.failover({ downMs: 100 });
    expect([framework.closed, join().answer.status]).toEqual(['broken', 503]);
    clock.advance(100);
    const again = join({ id: framework.id });
    again.call('RECONCILE', { tasks: [{ task_id: T }] });
    clock.advance(600_000);
    expect([again.story(), again.take('FAILURE')]).toEqual([[], [{ agent_id }]]);
  });
});

describe('faults', () => {
  test('a dropped call is accepted and does nothing, and a lost answer hides an effect', () => {
    const { framework, faults } = running();
    faults.dropCalls({ call: 'KILL' });
    expect([framework.call('KILL', { task_id: T }).status, framework.story()]).toEqual([202, []]);
    faults.dropCalls({ manner: 'after-effect' });
    expect([framework.call('KILL', { task_id: T }).isLost, framework.story()]).toEqual([true, ['KILLING', 'KILLED']]);
  });

  test('a silent stream loses even its heartbeats, and a dropped one starts the failover timer', () => {
    const { framework, faults, clock, model } = running();
    framework.take('HEARTBEAT');
    faults.silenceStream({ durationMs: 20_000 });
    clock.advance(31_000);
    expect(framework.take('HEARTBEAT')).toHaveLength(1);
    faults.dropStream();
    expect([framework.closed, framework.call('REVIVE').status]).toEqual(['broken', 403]);
    clock.advance(600_000);
    expect(model.tasks()).toEqual([]);
  });

  test('updates come twice, offers are rescinded, and a task ends on demand', () => {
    const { framework, faults } = running();
    const offer = framework.offer();
    faults.rescindOffers();
    expect(framework.take('RESCIND')).toEqual([{ offer_id: offer.id }]);
    faults.duplicateUpdates();
    faults.endTask({ taskId: 't' });
    expect(framework.story()).toEqual(['FAILED', 'FAILED']);
  });

  test('the same seed gives the same run', () => {
    const run = (seed) => launched('true', { seed }).framework.drain();
    expect(run(7)).toEqual(run(7));
    expect(run(7)[0].uuid).not.toBe(run(8)[0].uuid);
  });
});

test('the ledger tells retries, overlaps and repeated successes apart', () => {
  const { join, model, clock } = setUp();
  const framework = join();
  const launch = (id, command) => {
    const offers = framework.offers();
    framework.launch(offers, [task(offers[0], id, command)]);
    framework.drain();
  };
  for (const [id, command] of [
    ['my-job-0-1', 'exit 1'],
    ['my-job-0-2', 'true'],
    ['my-job-0-3', 'true'],
    ['my-job-2-4', 'sleep 9'],
    ['my-job-2-5', 'sleep 9'],
    ['my-job-3-6', 'true'],
    ['stray', 'true'],
  ]) {
    launch(id, command);
  }
  expect(model.ledger.launchesByInstance('my-job')).toEqual([3, 0, 2, 1]);
  expect(model.ledger.read()).toMatchObject({
    launches: 7,
    instancesLaunched: 3,
    doubledInstances: 2,
    overlappingLaunches: 1,
    launchesAfterSuccess: 1,
    untrackedLaunches: 1,
    unacknowledgedUpdates: 0,
    tasksByState: { TASK_RUNNING: 2, TASK_FINISHED: 4, TASK_FAILED: 1, TASK_STAGING: 0 },
    lastAckAtMs: clock.wallMs(),
    offerToAcceptMs: { count: 7, max: 50 },
  });
  model.close();
  expect(clock.timers.size).toBe(0);
});
