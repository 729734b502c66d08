// A master on virtual time, and a framework that talks to it in Mesos' JSON form through the kit's own codec.
import { decode, encode } from '@paceline/mesos-kit/wire';
import { MasterModel } from '../src/index.js';

export { ports, scalar, task } from '@paceline/mesos-kit/framework';

export const NOW = { refuse_seconds: 0 };
export const AWARE = ['PARTITION_AWARE', 'TASK_KILLING_STATE'];

function virtualClock() {
  let nowMs = 1_000_000;
  const timers = new Set();
  return {
    timers,
    wallMs: () => nowMs,
    setTimer(delayMs, run) {
      const timer = { atMs: nowMs + delayMs, run };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    advance(ms) {
      const endMs = nowMs + ms;
      while (true) {
        const next = [...timers].reduce((first, timer) => (timer.atMs < first.atMs ? timer : first), {
          atMs: Infinity,
        });
        if (next.atMs > endMs) break;
        timers.delete(next);
        nowMs = next.atMs;
        next.run();
      }
      nowMs = endMs;
    },
  };
}

/** Such as `RUNNING TASK_HEALTH_CHECK_STATUS_UPDATED healthy`. */
export function brief({ state, reason, healthy }) {
  const health = healthy === undefined ? undefined : healthy ? 'healthy' : 'unhealthy';
  return [state.slice(5), reason?.slice(7), health].filter(Boolean).join(' ');
}

export function setUp(options = {}) {
  const clock = virtualClock();
  const model = new MasterModel({ resources: 'cpus:4;mem:1024;disk:2048;ports:[31000-31009]', clock, ...options });
  const operator = (type, payload) => {
    const { status, text, body } = model.operator(encode('master.Call', { type, [type.toLowerCase()]: payload }));
    return { status, text, ...(body && decode('master.Response', Buffer.from(body))[type.toLowerCase()]) };
  };
  return { clock, model, operator, faults: model.faults, join: (info, more) => join(model, clock, info, more) };
}

function join(model, clock, { capabilities = AWARE, ...info } = {}, more = {}) {
  let events = [];
  const take = (type) => {
    const taken = events.filter((event) => event.type === type);
    events = events.filter((event) => event.type !== type);
    return taken.map((event) => event[type.toLowerCase()] ?? {});
  };
  const framework = {
    info: { user: 'u', name: 'n', failover_timeout: 600, checkpoint: true, ...info },
    take,
    call: (type, payload) =>
      model.call(
        encode('scheduler.Call', { type, framework_id: framework.id, [type.toLowerCase()]: payload }),
        framework.streamId,
      ),
    offers(waitMs = 50) {
      clock.advance(waitMs);
      return take('OFFERS').flatMap(({ offers }) => offers);
    },
    offer: () => framework.offers()[0],
    accept: (offer, operations, filters = NOW) =>
      framework.call('ACCEPT', { offer_ids: [offer].flat().map(({ id }) => id), operations, filters }),
    launch: (offer, tasks, filters) =>
      framework.accept(offer, [{ type: 'LAUNCH', launch: { task_infos: tasks } }], filters),
    statuses: () => take('UPDATE').map(({ status }) => status),
    acknowledge: ({ agent_id, task_id, uuid }) => framework.call('ACKNOWLEDGE', { agent_id, task_id, uuid }),
    /** Acknowledges until nothing more comes at once. */
    drain() {
      const seen = [];
      for (let batch; clock.advance(0), (batch = framework.statuses()).length > 0; seen.push(...batch)) {
        for (const status of batch) if (status.uuid) framework.acknowledge(status);
      }
      return seen;
    },
    story: () => framework.drain().map(brief),
  };
  framework.info.capabilities = capabilities.map((type) => ({ type }));
  const subscribe = { framework_info: framework.info, ...more };
  framework.answer = model.subscribe(
    encode('scheduler.Call', { type: 'SUBSCRIBE', framework_id: info.id, subscribe }),
    {
      open: (streamId, disconnect) => Object.assign(framework, { streamId, disconnect }),
      event: (record) => events.push(decode('scheduler.Event', Buffer.from(record))),
      close: (how) => (framework.closed = how),
    },
  );
  framework.id = take('SUBSCRIBED')[0]?.framework_id;
  return framework;
}

export function amounts({ resources }) {
  return resources.map(({ name, scalar, ranges, role, reservations, revocable }) => {
    const value = scalar?.value ?? ranges.range.map(({ begin, end }) => `${begin}-${end}`);
    const owner = reservations?.at(-1).role ?? role ?? '*';
    return `${name}${owner === '*' ? '' : `(${owner})`}${revocable ? '~' : ''}:${value}`;
  });
}

export const secretFileAt = (container_path, secret) => ({
  type: 'MESOS',
  volumes: [{ container_path, mode: 'RO', source: { type: 'SECRET', secret } }],
});
