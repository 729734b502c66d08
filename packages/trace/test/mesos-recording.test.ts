import { expect, test } from 'vitest';
import { readRecording, recordingNames, recordingPath } from '@paceline/testkit/recordings';
import { fileWith } from '@paceline/testkit/temporary';
import { traceEvent } from '../src/format.js';
import { countEvents, readAll } from './support.js';

const fileOf = (lines) => fileWith(lines.map((line) => JSON.stringify(line)).join('\n'));

test('accounts for every offer, rescind and launch of the offer storm', async () => {
  const { events, leftOut } = await readAll(recordingPath('offer-storm'));
  expect(countEvents(events)).toEqual({
    agent: 24,
    'agent-left': 1,
    offers: 2090,
    rescinds: 1954,
    submit: 291,
    launched: 291,
    finished: 278,
    failed: 13,
  });
  expect(leftOut).toEqual({
    'was dropped by Mesos, so it has no run time': 102,
    'was never reported by its agent, so it has no run time': 7,
  });
  expect(events[0]).toMatchObject({
    hostname: 'agent-9.example.test',
    resources: { cpus: 8, mem: 32_768, disk: 102_400 },
    ports: [
      [31_000, 31_499],
      [31_600, 32_000],
    ],
    attributes: { rack: 'r1', gen: '0' },
  });
  expect(events.find(({ type }) => type === 'submit').shape).toEqual({
    name: 'job0-0-1',
    kind: 'batch',
    instances: 1,
    resources: { cpus: 0.1, mem: 200 },
    ports: [0],
  });
});

test.each(recordingNames)('turns %s into valid events in order of time, with no command', async (name) => {
  const { events, notes } = await readAll(recordingPath(name));
  expect(events.map((event) => traceEvent.parse(event))).toEqual(events);
  expect(events.map(({ ms }) => ms)).toEqual(events.map(({ ms }) => ms).toSorted((a, b) => a - b));
  expect(JSON.stringify(events)).not.toMatch(/sleep|exit \d/);
  expect(notes).toEqual([]);
});

test('tells a kill that the framework asked for from one after a failed health check', async () => {
  const { events } = await readAll(recordingPath('task-lifecycles'));
  expect(countEvents(events)).toMatchObject({ submit: 4, stop: 1, finished: 1, failed: 2, killed: 1 });
});

test('keeps a task whose updates come before the answer to its ACCEPT', async () => {
  const lines = readRecording('custom-executor-exits');
  const isAccept = (line) => line.call?.type === 'ACCEPT';
  const { events } = await readAll(fileOf([...lines.filter((line) => !isAccept(line)), ...lines.filter(isAccept)]));
  expect(countEvents(events)).toMatchObject({ submit: 1, failed: 1 });
});

test('names the line of a message that Mesos could not have sent', async () => {
  const lines = [
    { ms: 0, note: 'start' },
    { ms: 1, event: { type: 'UPDATE', update: { status: {} } } },
  ];
  await expect(readAll(fileOf(lines))).rejects.toThrow(/line 2: this is not a Mesos message/);
});
