// endpoints and events.
import {
  A_START,
  addressOf,
  EVENT_ID,
  EVENT_TYPES,
  readinessText,
  remarkOn,
  startMsOf,
  type ApiEvent,
  type EndpointsView,
  type EventType,
  type StreamedEvent,
} from '@paceline/api';
import { openEvents } from '@paceline/api/node';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { someOf } from '../../common/flags.js';
import { drained, print, printError, printJson, show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { isOutage, OUTAGE_LIMIT_MS, persist } from '../client/wait.js';
import { amount, pairs, table, withExamples } from '../format.js';

interface EndpointsOptions extends ClientOptions {
  readonly watch?: boolean;
  readonly prometheus?: boolean;
  readonly port?: string;
}

interface EventsOptions extends ClientOptions {
  readonly type?: EventType[];
  readonly since?: string;
  readonly lastEventId?: string;
}

export function addWatchCommands(program: Command): void {
  const endpoints = clientCommand(program, 'endpoints [job]', "list the services' ready addresses")
    .option('--watch', 'print them again whenever they change')
    .addOption(new Option('--prometheus', 'print them as JSON targets for Prometheus').conflicts('watch'))
    .option('--port <names>', 'with --prometheus, only the ports with these names, with commas between');
  withExamples(endpoints, 'endpoints', 'endpoints web --watch --json', 'endpoints --prometheus --port metrics').action(
    (job: string | undefined, options: EndpointsOptions) =>
      options.prometheus ? showTargets(job, options) : showEndpoints(job, options),
  );

  const events = clientCommand(program, 'events [job]', 'follow what happens, in the cluster or to one job')
    .option('--type <types>', `only these kinds, with commas between: ${EVENT_TYPES.join(', ')}`, someOf(EVENT_TYPES))
    .option('--since <start>', `start in the past: ${A_START}`, parseStart)
    .addOption(
      new Option('--last-event-id <id>', 'start after the event with this eventId, as --json prints it')
        .argParser(parseEventId)
        .conflicts('since'),
    );
  withExamples(events, 'events web', 'events web --since 10m', 'events --type job,fleet --json').action(showEvents);
}

function parseStart(text: string): string {
  if (Number.isNaN(startMsOf(text, 0))) throw new InvalidArgumentError(`Give ${A_START}.`);
  return text;
}

function parseEventId(text: string): string {
  if (!EVENT_ID.test(text)) throw new InvalidArgumentError('Give an eventId that "paceline events --json" printed.');
  return text;
}

async function showTargets(job: string | undefined, options: EndpointsOptions): Promise<void> {
  const query = { job: job === undefined ? undefined : [job], port: options.port?.split(',') };
  printJson(await connect(options).call('listPrometheusTargets', { query }));
}

async function showEndpoints(job: string | undefined, options: EndpointsOptions): Promise<void> {
  if (options.port !== undefined) throw new UserError('--port is for --prometheus. Add that flag too.', EXIT.usage);
  const client = connect(options);
  const chosen = ({ services }: EndpointsView): EndpointsView => ({
    services: services.filter((service) => job === undefined || service.job === job),
  });
  if (!options.watch) {
    const body = chosen(await client.call('listEndpoints'));
    show(options, body, () => endpointLines(body));
    return;
  }
  let shown: string | undefined;
  for await (const all of follow(() => openEvents(client, 'listEndpoints', { query: { watch: true } }))) {
    const body = chosen(all);
    if (JSON.stringify(body) === shown) continue;
    if (options.json) printJson(body, 'one-line');
    else print([...(shown === undefined ? [] : ['']), ...endpointLines(body)]);
    shown = JSON.stringify(body);
    await drained();
  }
}

function endpointLines({ services }: EndpointsView): string[] {
  const rows = services.flatMap(({ job, ports, endpoints }) =>
    endpoints.flatMap((endpoint) =>
      ports.filter(({ name }) => Object.hasOwn(endpoint.ports, name)).map((port) => ({ job, port, endpoint })),
    ),
  );
  if (rows.length === 0) return ['No service has a ready task with a port.'];
  return table(rows, [
    ['JOB', ({ job }) => job],
    ['INSTANCE', ({ endpoint }) => endpoint.instance],
    ['PORT', ({ port }) => port.name],
    ['ADDRESS', ({ endpoint, port }) => addressOf(endpoint.host, endpoint.ports[port.name] ?? 0)],
    ['SERVICE PORT', ({ port }) => port.servicePort],
  ]);
}

async function showEvents(job: string | undefined, options: EventsOptions): Promise<void> {
  const client = connect(options);
  const query = { job, type: options.type, since: options.since };
  let { lastEventId } = options;
  const open = (): Promise<AsyncIterable<StreamedEvent>> =>
    openEvents(
      client,
      'followEvents',
      { query, headers: { 'last-event-id': lastEventId } },
      (id) => (lastEventId = id),
    );
  for await (const event of follow(open)) {
    if (event.type === 'missed') printError([event.message]);
    if (options.json) printJson(event, 'one-line');
    else if (event.type !== 'missed') print([`${event.at}  ${event.type.padEnd(5)}  ${eventText(event)}`]);
    await drained();
  }
}

function eventText(event: ApiEvent): string {
  switch (event.type) {
    case 'task': {
      const { taskId, state = 'unknown', health, hostname } = event;
      const message = remarkOn(event);
      const where = hostname === undefined ? '' : ` on ${hostname}`;
      const readiness = readinessText(event);
      const checks = `${health === 'unknown' ? '' : `, ${health}`}${readiness ? `, readiness ${readiness}` : ''}`;
      return `${taskId} ${state}${checks}${where}${message ? `: ${message}` : ''}`;
    }
    case 'job':
      return `${event.job} ${event.status}, version ${event.version}${event.condition === 'well' ? '' : `: ${event.condition}`}`;
    case 'host': {
      const scalars = Object.entries(event.available.scalars).map(([name, value]) => [name, amount(value)] as const);
      return `${event.hostname} ${event.cause}, on offer: ${pairs(Object.fromEntries(scalars)) || 'nothing'}`;
    }
    case 'fleet':
      return event.status;
    case 'subscription':
      return event.state === 'disconnected' ? `disconnected: ${event.cause}` : `${event.state} as ${event.frameworkId}`;
  }
}

/** A stream that is opened again after a restart or a change of leader. The first attempt has only the client's patience. */
async function* follow<Data>(open: () => Promise<AsyncIterable<Data>>): AsyncGenerator<Data> {
  for (let limitMs = 0; ; limitMs = OUTAGE_LIMIT_MS) {
    const events = await persist(open, limitMs);
    printError(['Connected. Press Ctrl-C to stop.']);
    try {
      yield* events;
    } catch (error) {
      if (!isOutage(error)) throw error;
      printError(['The stream broke. Connecting again.']);
    }
  }
}
