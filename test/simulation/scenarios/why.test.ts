import { expect, test } from 'vitest';
import { World } from '../world/world.js';

const RACKS = ['r1', 'r2'].map((rack) => ({ attributes: `rack:${rack};disk:ssd` }));

test('agents that are full of small tasks are short of cpus alone, at every moment', async () => {
  const world = await World.start();
  await world.submit({ instances: 30, resources: { cpus: 1, mem: 64, disk: 1 }, ports: [{ name: 'http' }] });
  await world.until(() => world.launched.length === 24);
  for (let look = 0; look < 10; look++) {
    expect(world.views.why('web').obstacles).toEqual([{ obstacle: 'short of free cpus', agents: 3 }]);
    await world.run(1000);
  }
});

test.each([
  [['rak', 'IS', 'r1'], 'No agent has the attribute rak. The agents have disk and rack.'],
  [['rak', 'UNIQUE'], 'No agent has the attribute rak.'],
  [['@zone', 'GROUP_BY'], 'No agent has @zone'],
  [['rack', 'IS', 'r9'], 'No agent meets rack IS r9. The values of rack are r1 and r2.'],
  [['hostname', 'LIKE', 'node.*'], 'The values of hostname are host-0 and host-1.'],
  [['rack', 'UNIQUE'], 'rack UNIQUE allows 2 tasks on the 2 values of rack'],
  [['rack', 'GROUP_BY', 3], 'rack GROUP_BY 3 needs 3 values of rack, and the agents that suit the job have 2'],
])('for %j it says: %s', async (constraint, text) => {
  const world = await World.start({ agents: RACKS });
  await world.submit({ instances: 3, constraints: [constraint] });
  await world.run(5000);
  expect(world.whyText('web')).toContain(text);
});

test('it says when no agent meets two constraints together, or is large enough', async () => {
  const world = await World.start({ agents: RACKS });
  await world.submit({
    constraints: [
      ['rack', 'IS', 'r1'],
      ['hostname', 'IS', 'host-1'],
    ],
  });
  await world.submit({ name: 'giant', resources: { cpus: 9, mem: 64 } });
  expect(world.whyText('web')).toContain('No agent meets rack IS r1 and hostname IS host-1 together.');
  expect(world.whyText('giant')).toContain('Ask for less, or add a larger agent.');
});

test('it names the jobs that hold the room, on the agents that could take the task', async () => {
  const world = await World.start({ agents: RACKS });
  const on = (rack: string) => ({ constraints: [['rack', 'IS', rack]] });
  await world.deploy({ name: 'cache', instances: 2, ...on('r1'), ports: [{ name: 'http' }] });
  await world.deploy({ name: 'db', resources: { cpus: 6, mem: 64 }, ...on('r1') });
  await world.deploy({ name: 'elsewhere', ...on('r2'), ports: [{ name: 'http', port: 80 }] });
  await world.submit(on('r1'));
  await world.submit({ name: 'proxy', ...on('r2'), ports: [{ name: 'http', port: 80 }] });
  await world.run(10_000);
  expect(world.whyText('web')).toContain('The jobs that hold the cpus there are db (1 task) and cache (2 tasks).');
  expect(world.whyText('proxy')).toContain('The job that holds port 80 there is elsewhere (1 task).');
});

test('it tells of a fleet handler that fails, until the status moves on', async () => {
  const world = await World.start();
  await world.deploy({});
  await world.change((commands) => commands.moveFleet('RUNNING', 'STARTING', new Date(0)));
  await world.submit({ name: 'late' });
  for (let round = 0; round < 2; round++) world.leader!.engine.noteFleetFailure('The handler ended with exit code 3.');
  expect(world.views.fleet().handlerFailure).toMatchObject({ attempts: 2 });
  expect(world.whyText('late')).toContain('Its handler has failed 2 times: The handler ended with exit code 3.');
  await world.change((commands) => commands.moveFleet('STARTING', 'RUNNING', new Date(0)));
  expect(world.views.fleet().handlerFailure).toBeUndefined();
});
