import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { fileWith, temporaryDir } from '@paceline/testkit/temporary';
import { countEvents, readAll } from './support.js';

const NODES = `sn,cpu_milli,memory_mib,gpu,model
plain,8000,16384,0,
fast,16000,65536,2,T4
`;
const PODS = `name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time
late,1500,512,0,0,,BE,Failed,130,140,131
train,4000,8192,1,1000,T4|P100,LS,Succeeded,100,160,100
sharer,1000,512,1,250,,BE,Running,110,120,110
waiter,1000,512,1,500,,BE,Pending,111,121,
giant,64000,512,0,0,,LS,Running,112,122,112
idle,0,0,0,0,,BE,Running,113,123,113
`;

const read = (nodes, pods) => readAll(fileWith(nodes), fileWith(pods));
const eachLine = (change) => (text) => text.replace(/^.+$/gm, change);
const header = (change) => (text) => text.replace(/.+/, change);

test('makes agents of nodes and jobs of pods, and counts what it leaves out', async () => {
  const { events, leftOut } = await read(NODES, PODS);
  const train = {
    name: 'train',
    resources: { cpus: 4, mem: 8192, gpus: 1 },
    constraints: [['model', 'LIKE', 'T4|P100']],
  };
  expect(events).toMatchObject([
    { ms: 0, type: 'agent', hostname: 'plain', resources: { cpus: 8, mem: 16_384 } },
    { ms: 0, type: 'agent', hostname: 'fast', resources: { gpus: 2 }, attributes: { model: 'T4' } },
    { ms: 0, type: 'submit', job: 0, shape: train },
    { ms: 0, type: 'launched', job: 0 },
    { ms: 30_000, type: 'submit', job: 1, shape: { name: 'late', resources: { cpus: 1.5, mem: 512 } } },
    { ms: 31_000, type: 'launched', job: 1 },
    { ms: 40_000, type: 'ended', job: 1, outcome: 'failed', ranMs: [9000] },
    { ms: 60_000, type: 'ended', job: 0, outcome: 'finished', ranMs: [60_000] },
  ]);
  expect(leftOut).toEqual({
    'wants part of a GPU, which Mesos cannot give': 2,
    'was never scheduled, so it has no run time': 1,
    'fits no node': 1,
    'asks for no resources': 1,
  });
});

test.each([
  ['a BOM', (text) => `\uFEFF${text}`],
  ['UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['semicolons', (text) => text.replaceAll(',', ';')],
  ['tabs', (text) => text.replaceAll(',', '\t')],
  ['blank rows', eachLine((line) => `\n${line}\n,,,,\n  `)],
  ['a title', (text) => `Export of 5" disks, "cluster B\n\n${text}`],
  ['reordered columns', eachLine((line) => line.split(',').reverse().join())],
  ['upper case', header((line) => line.toUpperCase().replaceAll('_', ' '))],
  ['quotes and spaces', eachLine((line) => `"${line.replaceAll(',', '" , "')}"`)],
  ['a repeated header', (text) => `${text}${text.split('\n')[0]}\n`],
  ['decimals', (text) => text.replace(/,(\d+)/g, ',$1.0')],
  ['gzip', (text) => gzipSync(text)],
])('gives the same result with %s', async (_, save) => {
  expect(await read(save(NODES), save(PODS))).toEqual(await read(NODES, PODS));
});

test.each([
  ['a missing column', PODS.replace('memory_mib', 'ram'), /line 1: the header lacks memory_mib/],
  ['a column twice', PODS.replace('qos', 'num_gpu'), /line 1: .*num_gpu twice/],
  ['a thousands separator', `Pods\n${PODS.replace('1500', '1.500')}`, /line 3: cpu_milli is "1.500"/],
  ['a rounded number', PODS.replace(',160,', ',1.25E+07,'), /line 3: deletion_time is "1.25E\+07"/],
  ['a short row', PODS.replace(',140,131', ''), /line 2: the row has 9 cells, and the header has 11/],
  ['an open quote', PODS.replace('giant', '"giant'), /not valid CSV \(Quote Not Closed\)/],
  ['an unknown phase', PODS.replace('Failed', 'Broken'), /line 2: pod_phase is "Broken"/],
  ['times out of order', PODS.replace('130,140', '130,120'), /line 2: its times are out of order/],
  ['a row of totals', `${PODS}Total,1,1,1,1,,,,1,1,1\n`, /line 8: this is a row of totals/],
  ['no rows', PODS.split('\n')[0], /has a header and no rows/],
])('names %s', async (_, pods, message) => {
  await expect(read(NODES, pods)).rejects.toThrow(message);
});

describe('the two lists', () => {
  test('are found in either order, from one of them, or from their folder', async () => {
    const folder = temporaryDir();
    const [nodes, pods] = [fileWith(NODES, 'a.csv', folder), fileWith(PODS, 'b.csv', folder)];
    fileWith('', 'unrelated.csv', folder);
    const expected = await readAll(nodes, pods);
    for (const paths of [[pods, nodes], [nodes], [pods], [folder]]) expect(await readAll(...paths)).toEqual(expected);
  });

  test('must be named when one is missing or there is a choice', async () => {
    const pods = fileWith(PODS, 'pods.csv');
    await expect(readAll(pods)).rejects.toThrow(/needs a node list too.*replay NODES.csv PODS.csv/);
    for (const name of ['all.csv', 'gpu.csv']) fileWith(NODES, name, dirname(pods));
    await expect(readAll(pods)).rejects.toThrow(/several node lists: .*all.csv, .*gpu.csv/);
  });
});

test('accounts for every row of the published trace', async ({ skip }) => {
  const outside = process.env.PACELINE_OUTSIDE_DATA;
  skip(!outside, 'PACELINE_OUTSIDE_DATA is not set');
  const { events, leftOut } = await readAll(join(outside, 'traces'));
  expect(countEvents(events)).toEqual({ agent: 1523, submit: 4682, launched: 4682, finished: 3973, failed: 709 });
  expect(Object.values(leftOut)).toEqual([3078, 897]);
});
