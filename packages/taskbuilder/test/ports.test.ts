import { describe, expect, it } from 'vitest';
import { v1 } from '@paceline/mesos/codec';
import { buildBatch, needOf, Room } from '@paceline/taskbuilder';
import {
  builderOf,
  buildOne,
  codeOf,
  launch,
  offer,
  PLENTY,
  ports,
  scalar,
  SMALL_TASK,
  STATIC,
  tasksOf,
} from './offers.js';
import { portsIn } from './reference-builder.js';

const SCALARS = [scalar('cpus', 1000), scalar('mem', 100_000)];
const agentPorts = [[31_000, 32_000]];
const claimedBy = (task) => task.resources.filter(({ name }) => name === 'ports');
const variablesOf = (task) => Object.fromEntries(task.command.environment.variables.map((v) => [v.name, v.value]));
const HTTP = { ports: [{ name: 'http', env: ['PORT'] }] };
const fixed = (port) => ({ ports: [{ name: 'fixed', port }] });

describe('a dynamic port', () => {
  it('is picked from the offer and exported, never as 0', () => {
    const task = buildOne({ ports: [{ name: 'http', port: 0, env: ['PORT', 'PORT0'] }] });
    expect(claimedBy(task)).toEqual([ports([[31_000, 31_000]])]);
    expect(variablesOf(task)).toMatchObject({ PORT: '31000', PORT0: '31000' });
  });

  it('can be chosen by the caller, and the others are picked around it', () => {
    const spec = { ...SMALL_TASK, ports: [{ name: 'a' }, { name: 'b' }, { name: 'c' }] };
    const built = builderOf().builder.build(spec, { taskId: 'web-0-1', ports: { b: 31_000 } });
    expect(built.ports).toEqual({ a: 31_001, b: 31_000, c: 31_002 });
  });

  it('must be in the offer, and is used once', () => {
    const { add } = builderOf();
    expect(codeOf(() => add(HTTP, { ports: { http: 80 } }))).toBe('port-not-offered');
    add(HTTP, { ports: { http: 31_050 } });
    expect(codeOf(() => add(HTTP, { ports: { http: 31_050 } }))).toBe('port-not-offered');
    const two = { ports: [{ name: 'a' }, { name: 'b' }] };
    expect(codeOf(() => add(two, { ports: { a: 31_001, b: 31_001 } }))).toBe('port-not-offered');
  });

  it('is claimed under its own reservation', () => {
    const { add } = builderOf([...SCALARS, ports([[1000, 1009]]), ports([[2000, 2000]], STATIC)]);
    const task = add({ ports: [{ name: 'a' }, { name: 'b' }, { name: 'c' }] });
    expect(claimedBy(task)).toEqual([ports([[2000, 2000]], STATIC), ports([[1000, 1001]])]);
  });

  it('comes from ranges that stay ranges, however wide', () => {
    const { builder, add } = builderOf([...SCALARS, ports([[1, 4_000_000_000]])]);
    add(HTTP, { ports: { http: 500 } });
    expect(builder.remaining.ports).toEqual([
      [1, 499],
      [501, 4_000_000_000],
    ]);
  });

  it('is distinct and offered for 100 two-port tasks on two offers with split ranges', () => {
    const offered = [
      ports([
        [100, 149],
        [300, 349],
      ]),
      ports([
        [150, 199],
        [400, 449],
      ]),
    ];
    const offers = [offer([...SCALARS, offered[0]]), offer([offered[1]], { id: 'O2' })];
    const spec = { ...SMALL_TASK, ports: [{ name: 'a' }, { name: 'b' }] };
    const built = launch(offers, [{ spec, instances: [...Array(101).keys()] }]);
    const claimed = tasksOf(built.call).flatMap(claimedBy).flatMap(portsIn);
    expect(claimed.toSorted()).toEqual(offered.flatMap(portsIn).toSorted());
    expect(built.ports).toEqual(claimed);
    expect(built.failures).toMatchObject([{ task: 100, code: 'not-enough-resources' }]);
  });

  it('is not one that a later task needs as a static port', () => {
    const groups = [HTTP, fixed(31_000)].map((changes) => ({ spec: { ...SMALL_TASK, ...changes }, instances: [0] }));
    expect(launch([offer(PLENTY)], groups, { agentPorts }).ports).toEqual([31_001, 31_000]);
    expect(variablesOf(builderOf(PLENTY, { staticPorts: [31_000] }).add(HTTP)).PORT).toBe('31001');
  });
});

describe('ports that are picked in turn', () => {
  function pick(offered, rotation, namedPorts) {
    const bytes = v1.Offer.encode(v1.Offer.fromObject(offer([...SCALARS, ...offered]))).finish();
    const groups = [{ spec: 0, instances: [0, 1, 2], firstRun: 1 }];
    const specs = [{ hash: 'web', job: 'web', spec: { ...SMALL_TASK, ...HTTP } }];
    const launches = [{ offers: [bytes], agentPorts, refuseSeconds: 0, groups, rotation }];
    return buildBatch({ frameworkId: 'F', naming: {}, specs, launches, namedPorts }).launches[0];
  }

  it('go round, with the recent ones last', () => {
    const built = pick([ports([[31_000, 31_002]])], { nextPort: 31_002, recentPorts: [31_000] });
    expect(built).toMatchObject({ ports: [31_002, 31_001, 31_000], nextPort: 31_002 });
  });

  it('go by number across reservations, and are never named ones', () => {
    const offered = [ports([[31_000, 31_001]]), ports([[31_005, 31_005]], STATIC)];
    const built = pick(offered, { nextPort: 0, recentPorts: [31_001] }, [[31_001, 31_001]]);
    expect(built).toMatchObject({ ports: [31_000, 31_005], failures: [{ task: 2, code: 'not-enough-resources' }] });
  });
});

describe('a static port', () => {
  const roomFor = (port, inUse = []) => {
    const room = new Room(builderOf().builder.remaining, { agentPorts, staticPortsInUse: new Set(inUse) });
    return room.countFits(needOf({ ...SMALL_TASK, ...fixed(port) }));
  };

  it('is claimed when the offer holds it, so that a second task cannot collide', () => {
    const { add } = builderOf(PLENTY, { agentPorts });
    expect(claimedBy(add(fixed(31_005)))).toEqual([ports([[31_005, 31_005]])]);
    expect(codeOf(() => add(fixed(31_005)))).toBe('port-not-offered');
    expect(roomFor(31_005)).toBe(1);
  });

  it("makes the task wait when it is in the agent's range and not on offer", () => {
    expect(codeOf(() => buildOne(fixed(31_500), { agentPorts }))).toBe('port-not-offered');
    expect(roomFor(31_500)).toBe(0);
  });

  it("is passed through unclaimed when it is outside the agent's range", () => {
    const task = buildOne({ ports: [{ name: 'http', port: 80, env: ['PORT'] }] }, { agentPorts });
    expect(claimedBy(task)).toEqual([]);
    expect(variablesOf(task).PORT).toBe('80');
  });

  it("outside the agent's range is never shared by two tasks, in one launch or across launches", () => {
    const { add } = builderOf(PLENTY, { agentPorts });
    add(fixed(80));
    expect(codeOf(() => add(fixed(80)))).toBe('port-not-offered');
    expect(roomFor(80)).toBe(1);
    expect(roomFor(80, [80])).toBe(0);
  });
});

describe('discovery', () => {
  it('is named for the job and lists each port, all externally visible', () => {
    const task = buildOne({
      ports: [{ name: 'http' }, { name: 'dns', port: 53, protocol: 'udp', labels: { a: 'b' } }],
    });
    expect(task.discovery).toEqual({
      name: 'web',
      visibility: 'EXTERNAL',
      ports: {
        ports: [
          { name: 'http', number: 31_000, visibility: 'EXTERNAL' },
          {
            name: 'dns',
            number: 53,
            visibility: 'EXTERNAL',
            protocol: 'udp',
            labels: { labels: [{ key: 'a', value: 'b' }] },
          },
        ],
      },
    });
  });

  it('is absent without ports', () => {
    expect(buildOne({ ports: [] })).not.toHaveProperty('discovery');
  });
});

describe('on a bridge network', () => {
  const bridged = (type, network = 'bridge') =>
    buildOne({
      container: { type, image: 'nginx', network },
      ports: [
        { name: 'http', containerPort: 80, env: ['PORT'] },
        { name: 'dns', containerPort: 0, protocol: 'udp,tcp' },
      ],
      healthCheck: { type: 'http', port: 'http' },
    });
  const port_mappings = [
    { host_port: 31_000, container_port: 80, protocol: 'tcp' },
    { host_port: 31_001, container_port: 31_001, protocol: 'udp' },
    { host_port: 31_001, container_port: 31_001, protocol: 'tcp' },
  ];

  it("the picked host ports go into Docker's port mappings", () => {
    expect(bridged('docker').container.docker).toEqual({ image: 'nginx', network: 'BRIDGE', port_mappings });
  });

  it("the picked host ports go into the Mesos containerizer's network", () => {
    expect(bridged('mesos').container.network_infos).toEqual([{ name: 'mesos-bridge', port_mappings }]);
  });

  it('health checks use the container port, and discovery the host port', () => {
    const task = bridged('docker');
    expect(task.health_check.http.port).toBe(80);
    expect(task.discovery.ports.ports[0].number).toBe(31_000);
    expect(variablesOf(task).PORT).toBe('31000');
  });

  it('only: on the host network a container port means nothing', () => {
    const task = bridged('docker', 'host');
    expect(task.container.docker).toEqual({ image: 'nginx', network: 'HOST' });
    expect(task.health_check.http.port).toBe(31_000);
  });
});

describe("a builder's room", () => {
  const need = (changes) => needOf({ ...SMALL_TASK, ...changes });

  it.each([80, 31_005])('does not admit the static port %d once the builder has taken it', (port) => {
    const { builder, add } = builderOf();
    expect(builder.room().countFits(need(fixed(port)))).toBe(1);
    add(fixed(port));
    expect(builder.room().countFits(need(fixed(port)))).toBe(0);
  });

  it("knows the agent's range, and the ports of other launches", () => {
    const room = builderOf(PLENTY, { agentPorts }).builder.room(new Set([80]));
    expect([31_500, 80, 81].map((port) => room.countFits(need(fixed(port))))).toEqual([0, 0, 1]);
  });

  it('keeps ports that are set aside for the tasks that name them', () => {
    const { builder } = builderOf([...SCALARS, ports([[31_000, 31_002]])], { agentPorts, staticPorts: [31_001] });
    expect(builder.room().countFits(need(HTTP))).toBe(2);
    expect(builder.room().countFits(need(fixed(31_001)))).toBe(1);
  });

  it('loses no static port to a take of no task', () => {
    const room = builderOf().builder.room();
    room.take(need(fixed(80)), 0);
    expect(room.countFits(need(fixed(80)))).toBe(1);
  });
});
