// The edges of task groups, checks, secrets, adoption and maintenance, on the cluster of the main kit. expected.json holds the answers of Apache Mesos.
import { scalar, sleep, task } from '../framework.mjs';
import { AWARE, NOW, QUIET_MS, describe, running } from '../scenarios.mjs';
import {
  OWNER, accept, checkSays, commandCheck, describeCheck, each, executor, executorExit, followAll, group, healthCheck, id,
  inGroup, kill, readFile, reconciled, secret, whole, withEnv, withTask,
  CPUS, MARATHON, MEM, VOLUME, describeInverse, inMaintenance, inverseOffer, listedTasks, rescinded, schedule, windowOf, withVolume,
} from '../workloads/scenarios.mjs';

const KIB = 1024;
const REFERENCE = { name: 'TOKEN', type: 'SECRET', secret: { type: 'REFERENCE', reference: { name: '/team/db' } } };
const secrets = (...sizes) => sizes.map((kib, index) => secret(`S${index}`, 'x'.repeat(kib * KIB)));
const story = async (framework, names) => [await followAll(framework, names), await executorExit(framework)];
const mounting = (volume) => ({ container: { type: 'MESOS', volumes: [{ container_path: 'shared', mode: 'RW', ...volume }] } });
const PARENT = mounting({ source: { type: 'SANDBOX_PATH', sandbox_path: { type: 'PARENT', path: 'shared' } } });
const SECRET_FILE = mounting({ source: { type: 'SECRET', secret: secrets(1)[0].secret } });
const ownCgroups = { type: 'MESOS', linux_info: { share_cgroups: false } };

/** Launches the members as a group on the executor `name`, in an offer of this many cpus. */
async function launchGroup(framework, name, members, cpus, onExecutor) {
  const offer = await whole(framework, cpus);
  const tasks = Object.entries(members).map(([member, value]) => task(offer, member, ...[value].flat()));
  await accept(framework, offer, group(executor(framework, name, onExecutor), tasks));
  return offer;
}

export const scenarios = {
  "the size of a command task's secrets": async ({ join }) => {
    const framework = await join(OWNER);
    return each({ 40: [40], 44: [44], '22+22': [22, 22], 64: [64], 200: [200] }, async (sizes, name) => {
      const offer = await whole(framework);
      await framework.launch(offer, [task(offer, `t${name}`, 'true', { command: withEnv('true', ...secrets(...sizes)) })], NOW);
      return (await framework.follow(`t${name}`)).map(describe);
    });
  },
  "the size of a member's secrets": async ({ join }) => {
    const framework = await join(OWNER);
    return each({ 63: [63], 64: [64], '32+32': [32, 32], 200: [200] }, async (sizes, name) => {
      await launchGroup(framework, `pod${name}`, { [`t${name}`]: ['true', { command: withEnv('true', ...secrets(...sizes)) }] });
      return story(framework, [`t${name}`]);
    });
  },
  'a member with a REFERENCE secret fails its group': inGroup({ pod: 'sleep 60', 'pod.1': ['true', { command: withEnv('true', REFERENCE) }] }, story),
  'a member whose user is missing fails its group': inGroup({ pod: 'sleep 60', 'pod.1': ['true', { command: { value: 'true', user: 'no-such-user' } }] }, story),
  'a member whose program is missing fails its group': inGroup({ pod: 'sleep 60', 'pod.1': ['true', { command: { value: '/no/such/program', shell: false } }] }, story),
  'a member has no command': inGroup({ pod: 'sleep 60', 'pod.1': [undefined] }, story),
  "a group's framework user is missing": inGroup({ pod: 'true', 'pod.1': 'true' }, async (framework, names) =>
    [await followAll(framework, names), await executorExit(framework, QUIET_MS)], { ...OWNER, user: 'no-such-user' }),
  'a member reaches its time limit': inGroup({ pod: 'sleep 60', 'pod.1': ['sleep 60', { max_completion_time: { nanoseconds: 5e8 } }] }, story),
  'a group is killed before it starts': inGroup({ pod: 'sleep 60', 'pod.1': 'sleep 60' }, async (framework, names) => {
    await kill(framework, 'pod.1');
    return followAll(framework, names);
  }),
  "a group's executor is shut down": inGroup({ pod: 'sleep 60', 'pod.1': 'sleep 60' }, async (framework, names, offer) => {
    await followAll(framework, names, running);
    await framework.call('SHUTDOWN', { executor_id: id('pod'), agent_id: offer.agent_id });
    return story(framework, names);
  }),
  'two groups share an executor, and fail apart': async ({ join }) => {
    const framework = await join(OWNER);
    await launchGroup(framework, 'pod', { a: 'sleep 60' });
    await framework.follow('a', running);
    await launchGroup(framework, 'pod', { b: 'sleep 60', c: 'sleep 0.3; exit 1' }, 5.4);
    const second = await followAll(framework, ['b', 'c']);
    const meanwhile = [describe(await framework.status('a', QUIET_MS)), await executorExit(framework, 50)];
    await kill(framework, 'a');
    return [second, meanwhile, await story(framework, ['a'])];
  },
  'an executor exits before its updates are acknowledged, and its id is not free until they are': async ({ join }) => {
    const framework = await join(OWNER);
    await launchGroup(framework, 'pod', { a: 'true' });
    await framework.follow('a', running);
    const exit = await executorExit(framework);
    await launchGroup(framework, 'pod', { b: 'true' });
    const early = (await framework.follow('b')).map(describe);
    const late = [await executorExit(framework, QUIET_MS), (await framework.follow('a')).map(describe)];
    await launchGroup(framework, 'pod', { c: 'true' });
    return [exit, early, late, await story(framework, ['c'])];
  },
  'more invalid groups': async ({ join }) => {
    const framework = await join(OWNER);
    let serial = 0;
    return each({
      'limits in shared cgroups': [{}, { limits: { cpus: { value: 2 } } }],
      'members that disagree on cgroups': [{}, { container: ownCgroups }],
      'an executor that shares cgroups': [{}, {}, { container: { type: 'MESOS', linux_info: { share_cgroups: true } } }],
      'a Docker executor': [{}, {}, { container: { type: 'DOCKER', docker: { image: 'none' } } }],
      'an executor with an image': [{}, {}, { container: { type: 'MESOS', mesos: { image: { type: 'DOCKER', docker: { name: 'none' } } } } }],
      'an executor of an unknown type': [{}, {}, { type: 'UNKNOWN' }],
      'a TCP health check on a network of its own': [{}, { container: { type: 'MESOS', network_infos: [{ name: 'n' }] }, health_check: { type: 'TCP', tcp: { port: 31001 } } }],
      'a member without resources': [{}, { resources: [] }],
      'members with the same port': Array(2).fill({ resources: [scalar('cpus', 0.1), { name: 'ports', type: 'RANGES', ranges: { range: [{ begin: 31001, end: 31001 }] } }] }),
    }, async ([onMain, onSidecar, onExecutor]) => {
      const names = [`pod-${++serial}`, `pod-${serial}.1`];
      await launchGroup(framework, names[0], { [names[0]]: ['true', onMain], [names[1]]: ['true', onSidecar] }, undefined, onExecutor);
      return Object.values(await followAll(framework, names)).map((updates) => updates.at(-1));
    });
  },
  "a member's variables, container and folder": inGroup({ pod: 'env', 'pod.1': 'true' }, async (framework, names, offer) => {
    const parents = await followAll(framework, names, undefined, (status) => status.container_status?.container_id.parent?.value);
    const text = await readFile(offer, `/frameworks/${framework.id.value}/executors/pod/runs/latest/tasks/pod/stdout`);
    const ids = Object.values(parents).flat();
    return { variables: text.match(/^MESOS_\w+/gm).sort(), 'one parent': ids.every((value) => value && value === ids[0]) };
  }),
  "a member's check": inGroup({ pod: ['touch mine; sleep 60', { check: commandCheck('test -e mine', { delay_seconds: 0.5 }) }], 'pod.1': 'sleep 60' }, async (framework, names) => {
    const updates = (await framework.follow('pod', checkSays(0))).map(describeCheck);
    const known = describeCheck(await reconciled(framework, 'pod'));
    await kill(framework, 'pod.1');
    return [updates, known, await followAll(framework, names, undefined, describeCheck)];
  }),
  'a check that dies of a signal aborts the executor': withTask({ check: commandCheck('test -e ran && kill -9 $$; touch ran') },
    async (_framework, until) => [await until(checkSays(0)), await until(running)]),
  'a task with a check finishes': withTask({ command: { value: 'sleep 0.7' }, check: commandCheck('true') }, (_framework, until) => until()),
  'a task with a check fails its health check': withTask(
    { check: commandCheck('true'), health_check: healthCheck({ value: 'false' }, { delay_seconds: 0.7, consecutive_failures: 1 }) },
    (_framework, until) => until()),
  "a check's own variables": withTask(
    { command: withEnv('sleep 60', { name: 'A', value: '1' }, { name: 'B', value: '1' }), check: commandCheck('', { command: { command: withEnv('exit $A$B', { name: 'B', value: '2' }) } }) },
    (_framework, until) => until((status) => status.reason)),
  'without its isolator, a volume fails a command task': async ({ join }) => {
    const framework = await join(OWNER);
    return each({ parent: PARENT, secret: SECRET_FILE, host: mounting({ host_path: '/tmp' }) }, async (more, name) => {
      const offer = await whole(framework);
      await framework.launch(offer, [task(offer, name, 'true', more)], NOW);
      return (await framework.follow(name)).map(describe);
    });
  },
  'without its isolator, a volume is missing from a member': inGroup({ pod: ['test ! -e shared', PARENT], 'pod.1': ['test ! -e shared', SECRET_FILE] }, story),
  'a second kill does not hurry a member': inGroup({ pod: ["trap '' TERM; sleep 60", { kill_policy: { grace_period: { nanoseconds: 2e9 } } }] }, async (framework) => {
    await framework.follow('pod', running);
    await sleep(500);
    await kill(framework, 'pod');
    await framework.call('KILL', { task_id: id('pod'), kill_policy: { grace_period: { nanoseconds: 0 } } });
    return [(await framework.follow('pod', undefined, QUIET_MS)).map(describe), (await framework.follow('pod')).map(describe)];
  }),
  "a member's persistent volume is in its executor's sandbox": withVolume(async (framework) => {
    await launchGroup(framework, 'pod', { pod: ['test ! -e data && test -d ../../data', { resources: [CPUS, MEM, VOLUME] }] });
    return story(framework, ['pod']);
  }),

  // Adoption and maintenance
  'an adopted group keeps the capabilities that its executor started with': inGroup({ pod: 'sleep 60' }, async (first, names, _offer, { join }) => {
    await followAll(first, names, running);
    const second = await join({ ...OWNER, id: first.id, principal: 'marathon' });
    await launchGroup(second, 'new', { new: 'sleep 60' }, 5.4);
    await second.follow('new', running);
    await Promise.all([kill(second, 'pod'), kill(second, 'new')]);
    return followAll(second, ['pod', 'new']);
  }, MARATHON),
  'resubscribing in another role keeps the tasks of the old one': async ({ join, master }) => {
    const first = await join(MARATHON);
    const offer = await first.offer();
    await first.launch(offer, [task(offer, 't', 'sleep 60')], NOW);
    await first.follow('t', running);
    const second = await join({ ...OWNER, id: first.id, principal: 'marathon', roles: ['dev'] });
    const roles = (await listedTasks(master, second)).map(({ resources }) => resources[0].allocation_info.role);
    return [(await second.offer()).allocation_info.role, roles, describe(await reconciled(second, 't'))];
  },
  'a schedule for another machine rescinds offers, and gives them no window': async ({ join, master }) => {
    const framework = await join(OWNER);
    await whole(framework);
    await schedule(master, 1, { hostname: 'elsewhere', ip: '127.0.0.2' });
    const seen = [(await framework.next('RESCIND', QUIET_MS))?.type, windowOf(await framework.offer()), describeInverse(await inverseOffer(framework, QUIET_MS))];
    await schedule(master);
    return seen;
  },
  'a framework with only an offer gets an inverse offer, and the window can move': async ({ join, master }) => {
    const framework = await join(OWNER);
    await whole(framework);
    return each({ first: 1, moved: 2, emptied: undefined }, async (hour) => {
      await schedule(master, hour);
      return [windowOf(await framework.offer()), describeInverse(await inverseOffer(framework, QUIET_MS))];
    });
  },
  'a declined inverse offer comes again after its filter, a REVIVE or a new subscription': inMaintenance(async (framework, master) => {
    const decline = (inverse, refuse_seconds) => framework.call('DECLINE_INVERSE_OFFERS', { inverse_offer_ids: [inverse.id], filters: { refuse_seconds } });
    await schedule(master, 1);
    await decline(await inverseOffer(framework), 0.2);
    const expired = await inverseOffer(framework, 2000);
    await decline(expired, 600);
    await framework.call('REVIVE');
    const revived = await inverseOffer(framework, QUIET_MS);
    await framework.subscribe({ ...AWARE, id: framework.id });
    return [expired, revived, await inverseOffer(framework, QUIET_MS)].map(describeInverse);
  }),
  'a task that ends leaves its inverse offer open': inMaintenance(async (framework, master) => {
    await schedule(master, 1);
    const inverse = await inverseOffer(framework);
    await kill(framework, 't');
    await framework.follow('t');
    const ended = await rescinded(framework, inverse, QUIET_MS);
    await schedule(master, 2);
    return [ended, await rescinded(framework, inverse, QUIET_MS), describeInverse(await inverseOffer(framework, QUIET_MS))];
  }),
};
