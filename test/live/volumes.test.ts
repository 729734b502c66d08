import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { begin, eventually, SMALL } from './story.js';

test('a persistent volume keeps its data until it is destroyed, and then leaves no reservation', async () => {
  const story = await begin({ agents: 2, args: ['--role', 'db', '--principal', 'paceline'] });
  const { journalFile, paceline, run } = story;
  const database = (word: string) => ({
    name: 'db',
    role: 'db',
    resources: SMALL,
    persistentVolumes: [{ name: 'data', path: 'data', size: 16 }],
    command: `printf ${word} >> data/words; cp data/words '${journalFile}'; exec sleep 600`,
    update: { minReady: '0s' },
    killDelay: '0s',
  });
  const words = () => readFileSync(journalFile, 'utf8');
  const reserved = async () =>
    (await story.operate('GET_AGENTS')).agents
      .flatMap(({ total_resources }) => total_resources)
      .flatMap(({ name, reservations = [], disk }) => (reservations.length > 0 ? (disk?.persistence?.id ?? name) : []))
      .sort();

  await run(database('a'));
  await eventually(words).toBe('a');
  const [{ id }] = (await story.scheduler.get('/v1/volumes')).items;
  expect(await reserved()).toEqual([id, 'cpus', 'mem'].sort());

  await story.crashScheduler();
  await run(database('b'));
  await eventually(words).toBe('ab');
  await paceline(['volume', 'destroy', id], 1);

  await paceline(['delete', 'db', '--wait']);
  await eventually(reserved).toEqual([id]);
  await run(database('c'));
  await eventually(words).toBe('abc');

  await paceline(['stop', 'db', '--wait']);
  await paceline(['volume', 'destroy', id, '--timeout', '30s']);
  await eventually(reserved).toEqual([]);
  await paceline(['start', 'db']);
  await eventually(words).toBe('c');
});
