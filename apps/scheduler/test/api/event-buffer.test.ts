// Resuming the stream of events, over real sockets, with steps that the test makes up.
import { createServer } from 'node:http';
import { describe, expect, it, onTestFinished } from 'vitest';
import { EVENT_TYPES } from '@paceline/api';
import { UpdateBatch } from '@paceline/mesos/codec';
import { listenOnLoopback } from '@paceline/testkit/network';
import { Streams } from '../../src/server/api/streams/streams.js';
import { Turns } from '../../src/server/api/turns.js';
import { open } from '../serve-support.js';

const batchOf = (job, count, more = {}) =>
  UpdateBatch.from(
    Array.from({ length: count }, (_, at) => ({ taskId: `${job}-${at}-1`, state: 'TASK_RUNNING', ...more })),
  );
const THOUSAND = batchOf('storm', 1000);

async function startFeed() {
  const streams = new Streams({ views: undefined });
  const turns = new Turns();
  let asked;
  const server = createServer((_request, raw) =>
    streams.followEvents({ raw, hijack() {} }, asked, (work) => turns.run({ caller: null }, work)),
  );
  onTestFinished(() => void server.close().closeAllConnections());
  const url = await listenOnLoopback(server);
  const commit = (updates, notices = []) =>
    streams.onCommitted({ writes: [], updates, explainedEnds: new Map(), readinessChecks: new Map(), notices });
  return {
    streams,
    commit,
    announce: (job, version) => commit([], [{ type: 'job', job, status: 'running', version }]),
    /** It reads nothing until `untilJob`, which resolves with all the events up to one of that job. */
    async connect(request = {}) {
      asked = { types: EVENT_TYPES, ...request };
      const response = (await open(url)).setEncoding('utf8').on('error', () => {});
      let text = '';
      const valuesOf = (field) =>
        Array.from(text.matchAll(new RegExp(`^${field}: (.*)\\n`, 'gm')), ([, value]) => value);
      return {
        lastId: () => valuesOf('id').at(-1),
        async untilJob(job) {
          response.on('data', (chunk) => (text += chunk));
          await expect.poll(() => text.includes(`"type":"job","job":"${job}"`) && text.endsWith('\n\n')).toBe(true);
          return valuesOf('data').map((data) => JSON.parse(data));
        },
      };
    },
  };
}

async function idNow(feed) {
  const reader = await feed.connect({ job: 'mark' });
  feed.announce('mark', 1);
  return (await reader.untilJob('mark')).at(-1).eventId;
}

describe('a reader that resumes', () => {
  it('gets what a reader that stayed got, even from the middle of a batch and while more happens', async () => {
    const feed = await startFeed();
    const stayer = await feed.connect();
    feed.commit([batchOf('web', 2500), batchOf('db', 3)], [{ type: 'fleet', status: 'STOPPING' }]);
    feed.announce('half', 1);
    const [, second] = await stayer.untilJob('half');
    const resumer = await feed.connect({ lastEventId: second.eventId });
    feed.commit([batchOf('web', 2)]);
    feed.announce('end', 1);
    const resumed = await resumer.untilJob('end');
    const all = await (await feed.connect({ lastEventId: second.eventId.replace(/\d+$/, '0') })).untilJob('end');
    expect(all).toHaveLength(2508);
    expect(all[1]).toEqual(second);
    expect(resumed).toEqual(all.slice(2));
  });

  it('is told when the buffer has passed it, but only if it asked for that type', async () => {
    const feed = await startFeed();
    const lastEventId = await idNow(feed);
    feed.announce('web', 1);
    feed.commit(Array(101).fill(THOUSAND));
    feed.announce('web', 2);
    feed.announce('end', 1);
    const ofJobs = await (await feed.connect({ lastEventId, types: ['job'] })).untilJob('end');
    expect(ofJobs.map(({ version }) => version)).toEqual([1, 2, 1]);
    for (const start of [{ lastEventId }, { since: ofJobs[0].at }]) {
      const ofEnd = await (await feed.connect({ ...start, job: 'end' })).untilJob('end');
      expect(ofEnd).toMatchObject([{ type: 'missed', cause: 'buffer-passed' }, { job: 'end' }]);
    }
  });

  it('finds fewer events kept when their messages are long', async () => {
    const feed = await startFeed();
    const lastEventId = await idNow(feed);
    feed.commit(Array(30).fill(batchOf('loud', 100, { message: 'x'.repeat(4000) })));
    feed.announce('end', 1);
    const [missed, ...kept] = await (await feed.connect({ lastEventId })).untilJob('end');
    expect(missed).toMatchObject({ cause: 'buffer-passed' });
    expect(kept).toHaveLength(2001);
  });

  it('is not cut off by a long replay, and is told if the buffer passes it meanwhile', async () => {
    const feed = await startFeed();
    const lastEventId = await idNow(feed);
    feed.commit(Array(100).fill(THOUSAND));
    const slow = await feed.connect({ lastEventId });
    feed.commit(Array(25).fill(batchOf('loud', 100, { message: 'x'.repeat(4000) })));
    feed.announce('end', 1);
    const events = await slow.untilJob('end');
    expect(events[0]).toMatchObject({ job: 'storm' });
    expect(events.filter(({ type }) => type === 'missed')).toMatchObject([{ cause: 'buffer-passed' }]);
    expect(feed.streams.readersCutOff).toBe(0);
  });

  it('keeps its place while its filter leaves out a storm', async () => {
    const feed = await startFeed();
    const quiet = await feed.connect({ job: 'web' });
    feed.announce('web', 1);
    const [{ eventId }] = await quiet.untilJob('web');
    feed.commit(Array(101).fill(THOUSAND));
    await expect.poll(quiet.lastId).not.toBe(eventId);
    const lastEventId = quiet.lastId();
    feed.announce('web', 2);
    const resumer = await feed.connect({ job: 'web', lastEventId });
    expect(await resumer.untilJob('web')).toMatchObject([{ version: 2 }]);
  });

  it('does not mistake an id of an earlier term for one of this term', async () => {
    const feed = await startFeed();
    const lastEventId = await idNow(feed);
    feed.streams.onLifecycle({ type: 'term-ended', cause: 'The lease lapsed.' });
    feed.streams.onLifecycle({ type: 'leading' });
    feed.announce('first', 1);
    feed.announce('end', 1);
    expect(await (await feed.connect({ lastEventId })).untilJob('end')).toMatchObject([
      { type: 'missed', cause: 'leader-changed' },
      { job: 'first' },
      { job: 'end' },
    ]);
  });
});
