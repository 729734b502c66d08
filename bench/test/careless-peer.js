// A framework that launches $TASKS tasks on its first offer. With "double" or "lose" it gets one of them wrong,
// and with "small" or "portless" they ask for less than those of a storm. With "sleepy" their command is slow.

const mistake = process.argv[2];
const instances = Array.from({ length: Number(process.env.TASKS) }, (_, instance) => instance);
if (mistake === 'double') instances[1] = 0;
if (mistake === 'lose') instances.pop();

function resourcesOf(port) {
  const share = mistake === 'small' ? 0.01 : 1;
  const scalars = Object.entries({ mem: 128, disk: 64, cpus: 1 });
  return [
    ...scalars.map(([name, value]) => ({ name, type: 'SCALAR', scalar: { value: value * share } })),
    ...(mistake === 'portless'
      ? []
      : [{ name: 'ports', type: 'RANGES', ranges: { range: [{ begin: port, end: port }] } }]),
  ];
}

const headers = { 'content-type': 'application/json', accept: 'application/json' };
const post = (call) =>
  fetch(`${process.env.MESOS_MASTER}/api/v1/scheduler`, { method: 'POST', headers, body: JSON.stringify(call) });
const stream = await post({ type: 'SUBSCRIBE', subscribe: { framework_info: { user: 'nobody', name: 'careless' } } });
headers['mesos-stream-id'] = stream.headers.get('mesos-stream-id');

let framework_id;
async function handle({ subscribed, offers, update }) {
  framework_id ??= subscribed?.framework_id;
  if (offers && instances.length > 0) {
    const [{ id, agent_id }] = offers.offers;
    const task_infos = instances.splice(0).map((instance, run) => ({
      name: 'careless',
      task_id: { value: `careless-${instance}-${run}` },
      agent_id,
      resources: resourcesOf(31_000 + run),
      command: { value: mistake === 'sleepy' ? 'sleep 600' : 'true' },
    }));
    const accept = { offer_ids: [id], operations: [{ type: 'LAUNCH', launch: { task_infos } }] };
    await post({ framework_id, type: 'ACCEPT', accept });
  }
  const { agent_id, task_id, uuid } = update?.status ?? {};
  if (uuid) await post({ framework_id, type: 'ACKNOWLEDGE', acknowledge: { agent_id, task_id, uuid } });
}

let unread = '';
for await (const text of stream.body.pipeThrough(new TextDecoderStream())) {
  unread += text;
  for (let header; (header = /^(\d+)\n/.exec(unread));) {
    const end = header[0].length + Number(header[1]);
    if (unread.length < end) break;
    await handle(JSON.parse(unread.slice(header[0].length, end)));
    unread = unread.slice(end);
  }
}
