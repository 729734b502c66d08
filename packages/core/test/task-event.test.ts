import { describe, expect, it } from 'vitest';
import { fateOf, taskEvent } from '@paceline/core';
import { update } from './messages.js';

const NOW_MS = Date.parse('2026-01-02T03:04:05Z');
const eventOf = (state, more = {}) => taskEvent(update('web-0-1', state, more), 'host-1', NOW_MS);

describe('a task event', () => {
  it('carries all that the update says, with the uuid as its id', () => {
    const status = {
      agent_id: { value: 'S1' },
      timestamp: 1_798_196_423.25,
      message: 'Out of memory',
      reason: 'REASON_CONTAINER_LIMITATION_MEMORY',
      source: 'SOURCE_AGENT',
      uuid: Buffer.from('c17d9e3fa9354f7aa73245b01369fa7a', 'hex'),
    };
    expect(eventOf('TASK_FAILED', status)).toEqual({
      id: 'c17d9e3f-a935-4f7a-a732-45b01369fa7a',
      taskId: 'web-0-1',
      state: 'failed',
      mesosState: 'TASK_FAILED',
      time: '2026-12-25T11:00:23.250Z',
      agentId: 'S1',
      hostname: 'host-1',
      message: 'Out of memory',
      reason: 'REASON_CONTAINER_LIMITATION_MEMORY',
      source: 'SOURCE_AGENT',
      health: 'unknown',
    });
  });

  it('invents no id, source or reason for an update without them', () => {
    expect(eventOf('TASK_LOST')).toMatchObject({ id: undefined, source: undefined, reason: undefined });
  });

  it.each([undefined, NaN, 1e300, -1e12, 1_798_196_423_000])('has our time when the timestamp is %s', (timestamp) => {
    expect(eventOf('TASK_RUNNING', { timestamp }).time).toBe('2026-01-02T03:04:05.000Z');
  });

  it.each([
    ['TASK_STAGING', 'launched', 'live'],
    ['TASK_STARTING', 'starting', 'live'],
    ['TASK_RUNNING', 'running', 'live'],
    ['TASK_KILLING', 'killing', 'live'],
    ['TASK_FINISHED', 'succeeded', 'ended'],
    ['TASK_FAILED', 'failed', 'ended'],
    ['TASK_ERROR', 'failed', 'ended'],
    ['TASK_KILLED', 'killed', 'ended'],
    ['TASK_DROPPED', 'lost', 'ended'],
    ['TASK_GONE', 'lost', 'ended'],
    ['TASK_LOST', 'lost', 'in-doubt'],
    ['TASK_GONE_BY_OPERATOR', 'lost', 'in-doubt'],
    ['TASK_UNKNOWN', 'lost', 'in-doubt'],
    ['TASK_UNREACHABLE', 'unreachable', 'in-doubt'],
  ])('reads %s as %s, and the task as %s', (mesosState, state, fate) => {
    expect([eventOf(mesosState).state, fateOf(mesosState)]).toEqual([state, fate]);
  });

  it('has no state for one that a later Mesos added', () => {
    const event = taskEvent({ ...update('web-0-1', 'TASK_RUNNING'), state: undefined }, undefined, NOW_MS);
    expect(event).toMatchObject({ taskId: 'web-0-1', state: undefined, mesosState: undefined });
  });

  it.each([
    [true, 'healthy'],
    [false, 'unhealthy'],
    [undefined, 'unknown'],
  ])('reads a healthy flag of %s as %s', (healthy, health) => {
    expect(eventOf('TASK_RUNNING', { healthy }).health).toBe(health);
  });
});
