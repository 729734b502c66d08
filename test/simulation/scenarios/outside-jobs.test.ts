// Marathon's and Peloton's own examples, as simulated tasks: some of them would fetch from outside addresses.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { convertJobs } from '@paceline/jobspec';
import { describe, expect, test } from 'vitest';
import { World } from '../world/world.js';

const outside = process.env.PACELINE_OUTSIDE_DATA;
const folder = join(outside ?? '', 'job-files');
const files = outside
  ? readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => /\.(json|ya?ml)$/.test(name))
  : [];
const manual = readFileSync(new URL('../../../docs/migrating.md', import.meta.url), 'utf8');
const listed = [...manual.matchAll(/^### What is refused$([^]*?)^#/gm)].map(([, text]) => text).join('');

const AGENT = { resources: 'cpus:256;mem:65536;disk:65536;ports:[1-32000]', revocable: 'cpus:256' };

/** For each field that is refused, the words by which the manual lists the reason. */
const REASONS: [field: RegExp, words: string][] = [
  [/^tty$/, '`tty`'],
  [/^args$/, 'Both `cmd` and `args`'],
  [/^env\./, 'Secrets or `pullConfig` in a container of type `DOCKER`'],
  [/^container\.docker\.parameters/, 'the Docker parameter `name`'],
  [/^ipAddress\.(groups|labels)$/, 'network labels or groups'],
  [/^ipAddress\.discovery$/, 'a port without a host port'],
  [/\.labels\.vip$/, 'An address that depends on Marathon'],
  [/\.controller$/, 'Controller tasks'],
];

describe.skipIf(!outside)("other schedulers' own examples (skipped without PACELINE_OUTSIDE_DATA)", () => {
  test('are there', () => {
    expect(files).toContain(join('marathon', 'persistent-volume-app.json'));
  });

  test.each(files)('%s launches, or is refused for reasons that the manual lists', async (name) => {
    for (const { job, findings } of convertJobs(readFileSync(join(folder, name)), { pool: 'default' })) {
      if (!job) {
        const refusals = findings.filter(({ kind }) => kind !== 'note');
        expect(refusals).not.toEqual([]);
        for (const { path, message } of refusals)
          expect(listed).toContain(REASONS.find(([field]) => field.test(path))?.[1] ?? message);
        continue;
      }
      const hostname = job.constraints?.find(([key, operator]) => key === 'hostname' && operator === 'IS')?.[2];
      const world = await World.start({
        agents: Array(hostname ? 1 : job.instances).fill(AGENT),
        settings: { roles: [job.role ?? '*'] },
      });
      if (hostname) world.mesos.addAgent(AGENT, String(hostname));
      await world.submit(job);
      await world.until(() => world.mesos.startedCount >= job.instances);
      expect(job.instances).toBeGreaterThan(0);
    }
  });
});
