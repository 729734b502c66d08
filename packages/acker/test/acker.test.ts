import { describe, expect, it, vi } from 'vitest';
import { Acker } from '@paceline/acker';

const update = (n) => ({ agentId: 'agent', taskId: `task-${n}`, uuid: `uuid-${n}` });

/** An acker whose acks stay in flight until the test ends them, and whose timer the test fires. */
function heldAcker(options = {}) {
  const sends = [];
  const timer = { cancel: vi.fn() };
  const acker = new Acker({
    send: (ack, done) => sends.push({ ack, done }),
    setTimer: (ms, run) => Object.assign(timer, { ms, run }).cancel,
    ...options,
  });
  return { acker, sends, timer };
}

describe('sending', () => {
  it('keeps 512 acks in flight when no concurrency is set', () => {
    const { acker, sends } = heldAcker();
    for (let n = 0; n < 600; n++) acker.acknowledge(update(n));
    expect([sends.length, acker.backlog]).toEqual([512, 600]);
  });

  it('starts the oldest queued ack when one ends, and reports progress', () => {
    const onProgress = vi.fn();
    const { acker, sends } = heldAcker({ concurrency: 2, onProgress });
    for (let n = 0; n < 4; n++) acker.acknowledge(update(n));
    sends[1].done();
    expect(sends.map(({ ack }) => ack)).toEqual([0, 1, 2].map(update));
    expect(onProgress).toHaveBeenCalledOnce();
  });

  it.each([0, -1, 1.5, NaN])('refuses a concurrency or capacity of %s, with which nothing would be sent', (value) => {
    expect(() => heldAcker({ concurrency: value })).toThrow(/concurrency must be/);
    expect(() => heldAcker({ capacity: value })).toThrow(/capacity must be/);
  });

  it('shows when it is full, and drops and counts what does not fit', () => {
    const { acker, sends } = heldAcker({ concurrency: 1, capacity: 2 });
    expect([0, 1, 2].map((n) => acker.acknowledge(update(n)))).toEqual(['queued', 'queued', 'full']);
    expect([acker.isFull, acker.counts.dropped]).toEqual([true, 1]);
    sends[0].done();
    expect([acker.isFull, acker.acknowledge(update(2))]).toEqual([false, 'queued']);
  });

  it('skips an update without a uuid or an agent', () => {
    const { acker, sends } = heldAcker();
    expect(acker.acknowledge({ ...update(0), uuid: undefined })).toBe('skipped');
    expect(acker.acknowledge({ ...update(0), agentId: undefined })).toBe('skipped');
    expect(sends).toEqual([]);
  });

  it('drains a long queue in order when every send ends at once', () => {
    const uuids = [];
    let release;
    const acker = new Acker({
      concurrency: 1,
      send: (ack, done) => (uuids.push(ack.uuid) === 1 ? (release = done) : done()),
    });
    for (let n = 0; n < 100_000; n++) acker.acknowledge(update(n));
    release();
    expect([acker.backlog, acker.counts.sent]).toEqual([0, 100_000]);
    expect(uuids.every((uuid, n) => uuid === `uuid-${n}`)).toBe(true);
  });

  it('sends each ack once, in order, while its queue is compacted', () => {
    const { acker, sends } = heldAcker({ concurrency: 3 });
    for (let n = 0; n < 5000; n++) acker.acknowledge(update(n));
    for (const { done } of sends) done();
    expect(sends.map(({ ack }) => ack)).toEqual(Array.from({ length: 5000 }, (_, n) => update(n)));
  });
});

describe('duplicates', () => {
  it('drops a uuid that is in flight, and one that is only queued', () => {
    const { acker } = heldAcker({ concurrency: 1 });
    expect([0, 1, 0, 1].map((n) => acker.acknowledge(update(n)))).toEqual([
      'queued',
      'queued',
      'duplicate',
      'duplicate',
    ]);
    expect([acker.backlog, acker.counts.deduplicated]).toEqual([2, 2]);
  });

  it.each([undefined, new Error('refused')])('acknowledges a uuid again once its ack has ended with %s', (error) => {
    const { acker, sends } = heldAcker();
    acker.acknowledge(update(0));
    sends[0].done(error);
    expect([acker.acknowledge(update(0)), sends.length]).toEqual(['queued', 2]);
  });
});

describe('failures', () => {
  it('counts an ack that fails or throws, and carries on', () => {
    const send = ({ uuid }, done) => {
      if (uuid === 'uuid-0') throw new Error('broken');
      done(uuid === 'uuid-1' ? new Error('refused') : undefined);
    };
    const acker = new Acker({ concurrency: 1, send });
    for (let n = 0; n < 3; n++) acker.acknowledge(update(n));
    expect(acker.counts).toEqual({ sent: 1, failed: 2, deduplicated: 0, dropped: 0 });
  });

  it('ignores a second report of the same ack', () => {
    const { acker, sends } = heldAcker({ concurrency: 1 });
    for (let n = 0; n < 3; n++) acker.acknowledge(update(n));
    sends[0].done();
    sends[0].done();
    expect([sends.length, acker.counts.sent]).toEqual([2, 1]);
  });
});

describe('retries', () => {
  const refused = new Error('refused');

  it('sends a failed ack again after a wait, and the others meanwhile', () => {
    const { acker, sends, timer } = heldAcker({ concurrency: 1 });
    for (let n = 0; n < 2; n++) acker.acknowledge(update(n));
    sends[0].done(refused);
    sends[1].done();
    expect([sends.length, acker.backlog]).toEqual([2, 1]);
    timer.run();
    sends[2].done();
    expect(sends.map(({ ack }) => ack)).toEqual([0, 1, 0].map(update));
    expect([acker.backlog, acker.counts]).toEqual([0, { sent: 2, failed: 1, deduplicated: 0, dropped: 0 }]);
  });

  it('doubles the wait, gives up in the end, and starts afresh when the update is resent', () => {
    const { acker, timer } = heldAcker({ send: (_ack, done) => done(refused) });
    for (let round = 1; round <= 2; round++) {
      acker.acknowledge(update(0));
      const waits = [];
      for (; acker.backlog > 0 && waits.length < 20; timer.run()) waits.push(timer.ms);
      expect([waits, acker.counts.failed]).toEqual([[50, 100, 200, 400, 800, 1600, 3200], 8 * round]);
    }
  });

  it('gives up at once when it may not retry', () => {
    const { acker, sends, timer } = heldAcker({ mayRetry: (error) => error !== refused });
    acker.acknowledge(update(0));
    sends[0].done(refused);
    expect([acker.backlog, timer.run]).toEqual([0, undefined]);
  });

  it('cuts the wait short when the update is resent, and sends the ack once', () => {
    const { acker, sends, timer } = heldAcker();
    acker.acknowledge(update(0));
    sends[0].done(refused);
    expect([acker.acknowledge(update(0)), acker.acknowledge(update(0))]).toEqual(['queued', 'duplicate']);
    expect([sends.length, timer.cancel.mock.calls.length]).toEqual([2, 1]);
  });

  it('leaves no retry behind the deadline of a close', async () => {
    const { acker, sends, timer } = heldAcker();
    for (let n = 0; n < 2; n++) acker.acknowledge(update(n));
    sends[0].done(refused);
    const closed = acker.close(5000);
    timer.run();
    await closed;
    expect(timer.cancel).toHaveBeenCalledOnce();
    sends[1].done(refused);
    expect([acker.backlog, acker.counts.dropped, timer.ms]).toEqual([0, 1, 5000]);
  });
});

describe('closing', () => {
  it('drains the queue, takes no more, and cancels its timer', async () => {
    const { acker, sends, timer } = heldAcker({ concurrency: 1 });
    for (let n = 0; n < 3; n++) acker.acknowledge(update(n));
    const closed = acker.close(5000);
    expect(acker.acknowledge(update(3))).toBe('full');
    for (const { done } of sends) done();
    await closed;
    expect(acker.counts.sent).toBe(3);
    expect(timer.cancel).toHaveBeenCalled();
  });

  it('gives up at the deadline, and sends nothing after it', async () => {
    const { acker, sends, timer } = heldAcker({ concurrency: 1 });
    for (let n = 0; n < 3; n++) acker.acknowledge(update(n));
    const closed = acker.close(5000);
    timer.run();
    await closed;
    sends[0].done();
    expect([timer.ms, sends.length, acker.counts.dropped, acker.backlog]).toEqual([5000, 1, 2, 0]);
  });

  it('keeps the deadline on the real clock too', async () => {
    const { acker } = heldAcker({ setTimer: undefined });
    acker.acknowledge(update(0));
    await acker.close(10);
    expect(acker.backlog).toBe(1);
  });
});
