// The real scheduler probes a server that stands in for a Docker task.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { startFakeMaster } from '@paceline/fake-master';
import { startProgram, startScheduler, stopAll } from '@paceline/test-programs';
import { expect, onTestFinished, test } from 'vitest';

test("a Docker task's probes show in the tasks, the events, the metrics and the endpoints", async () => {
  let statusCode = 503;
  const task = createServer((_, response) => response.writeHead(statusCode).end());
  await once(task.listen(0, '127.0.0.1'), 'listening');
  const { port } = task.address() as AddressInfo;
  const master = await startFakeMaster({ agents: 1, resources: `cpus:2;mem:1024;ports:[${port}-${port}]` });
  onTestFinished(async () => {
    await stopAll();
    await master.close();
    task.close();
  });
  const scheduler = await startScheduler({ master: master.url });
  const eventually = (read: () => unknown) => expect.poll(read, { timeout: 20_000 });
  const serving = async () => (await scheduler.get('/v1/endpoints')).services[0].endpoints;

  await scheduler.submit({
    name: 'web',
    resources: { cpus: 1 },
    command: 'sleep 600',
    container: { image: 'web' },
    ports: [{ name: 'http' }],
    readiness: { http: { port: 'http' }, delay: '0s', interval: '50ms' },
  });
  await eventually(() => scheduler.get('/v1/jobs/web/tasks')).toMatchObject({ items: [{ readiness: 'failing' }] });
  const { stdout } = await startProgram(['tasks', 'web', '--url', scheduler.url]).ended;
  expect(stdout).toMatch(/READINESS.*\n.*failing: status 503/);
  expect(await serving()).toEqual([]);

  statusCode = 200;
  await eventually(serving).toMatchObject([{ host: 'localhost', ports: { http: port } }]);
  const metrics = await (await fetch(`${scheduler.url}/metrics`)).text();
  expect(metrics).toMatch(/readiness_probes_total\{result="answered"\} [1-9]/);

  let events = '';
  for await (const chunk of (await fetch(`${scheduler.url}/v1/events?type=task&since=1h`)).body!) {
    events += Buffer.from(chunk).toString();
    if (events.includes('"passing"')) break;
  }
  expect(events.match(/"readiness\w*":"[^"]+"/g)).toEqual([
    '"readiness":"failing"',
    '"readinessFault":"status 503"',
    '"readiness":"passing"',
  ]);
});
