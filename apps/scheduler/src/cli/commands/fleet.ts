// fleet status, start and stop, on a scheduler or on the daemon's table.
import type { FleetView } from '@paceline/api';
import type { FleetRecord, FleetRequest, FleetStatus } from '@paceline/fleet';
import { messageOf } from '@paceline/mesos/errors';
import { counted } from '@paceline/text';
import { Option, type Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { show } from '../../common/output.js';
import { addFleetDaemonCommand, openFleetTable } from './fleet-daemon.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { waitFor, withWait, type WaitOptions } from '../client/wait.js';
import { fields, section, withExamples } from '../format.js';
import { failureText } from '../job-text.js';

interface FleetOptions extends ClientOptions, WaitOptions {
  readonly config?: string;
  readonly table?: string;
  readonly region?: string;
}

/** A table holds the record alone. */
type Fleet = FleetRecord & Partial<FleetView>;

interface FleetSource {
  read(): Promise<Fleet>;
  request(status: FleetRequest): Promise<Fleet>;
}

const WAYS: Record<FleetRequest, { readonly passing: readonly FleetStatus[]; readonly goal: FleetStatus }> = {
  STOP_REQUESTED: { passing: ['STOP_REQUESTED', 'STOPPING'], goal: 'STOPPED' },
  START_REQUESTED: { passing: ['START_REQUESTED', 'STARTING'], goal: 'RUNNING' },
};

export function addFleetCommands(program: Command): void {
  const fleet = program.command('fleet').description('stop all work, start it again, or see which is the case');
  withExamples(fleet, 'fleet stop --wait', 'fleet status --table parallelcluster-lab --region eu-west-1');

  const status = fleetCommand(fleet, 'status', "show the fleet's status");
  status.action((options: FleetOptions) => showFleet(options, (source) => source.read()));
  for (const [name, request, description] of [
    ['start', 'START_REQUESTED', 'bring services back and resume batch jobs'],
    ['stop', 'STOP_REQUESTED', 'halt launches and kill every task'],
  ] as const) {
    const command = withWait(fleetCommand(fleet, name, description), `the fleet is ${WAYS[request].goal}`);
    command.action((options: FleetOptions) => showFleet(options, (source) => move(source, request, options)));
  }
  addFleetDaemonCommand(fleet);
}

function fleetCommand(fleet: Command, name: string, description: string): Command {
  const group = "The daemon's DynamoDB table, in place of a scheduler:";
  return clientCommand(fleet, name, description)
    .addOption(new Option('--config <file>', "the daemon's INI file").helpGroup(group))
    .addOption(new Option('--table <name>', "the table, in place of the file's").helpGroup(group))
    .addOption(new Option('--region <region>', "its region, in place of the file's").helpGroup(group));
}

async function showFleet(options: FleetOptions, act: (source: FleetSource) => Promise<Fleet>): Promise<void> {
  const usesTable = (options.config ?? options.table ?? options.region) !== undefined;
  const fleet = await (usesTable ? onTable(options, act) : act(schedulerSource(options)));
  show(options, fleet, () => fleetLines(fleet));
}

function schedulerSource(options: ClientOptions): FleetSource {
  const client = connect(options);
  return {
    read: () => client.call('getFleet'),
    request: (status) => client.call('requestFleet', { body: { status } }),
  };
}

async function onTable(options: FleetOptions, act: (source: FleetSource) => Promise<Fleet>): Promise<Fleet> {
  const { readFleetRecord, requestFleetStatus } = await import('@paceline/fleet');
  const store = await openFleetTable(options);
  try {
    return await act({ read: () => readFleetRecord(store), request: (status) => requestFleetStatus(store, status) });
  } catch (error) {
    if (error instanceof UserError) throw error;
    // The SDK's errors carry no code, and would be shown as bugs.
    const message = messageOf(error);
    const remedy = message === 'Region is missing' ? '. Give it with --region, or set AWS_REGION.' : '';
    throw new UserError(message + remedy);
  } finally {
    store.close();
  }
}

async function move(source: FleetSource, request: FleetRequest, options: WaitOptions): Promise<Fleet> {
  const requested = await source.request(request);
  if (!options.wait) return requested;
  const { passing, goal } = WAYS[request];
  return waitFor(`the fleet to be ${goal}`, options, async (progress) => {
    const fleet = await source.read();
    if (fleet.status === goal) return fleet;
    if (!passing.includes(fleet.status)) {
      const message = `The fleet became ${fleet.status}, not ${goal}. See "paceline fleet status".`;
      throw new UserError(message, EXIT.jobFailed);
    }
    const tasks = fleet.liveTasks === undefined ? '' : `: ${counted(fleet.liveTasks, 'live task')}`;
    progress.update(fleet.status + tasks + (fleet.handlerFailure ? `. ${fleet.handlerFailure.message}` : ''));
    return undefined;
  });
}

function fleetLines(fleet: Fleet): string[] {
  const { status, unreachableTasks = [], protectedBy = [], queues = {}, handlerFailure } = fleet;
  return [
    ...fields({ Status: status, Since: fleet.lastStatusUpdatedTime, 'Live tasks': fleet.liveTasks }),
    ...section(
      'The handler is failing',
      handlerFailure
        ? [
            `Attempt ${handlerFailure.attempts}, at ${handlerFailure.at}: ${handlerFailure.message}`,
            "The scheduler's log has its output. It runs again after --fleet-loop-time, or at once on SIGHUP.",
          ]
        : [],
    ),
    ...section(
      'Queues',
      Object.entries(queues).map(([name, queue]) => `${name}: ${queue.status}`),
    ),
    ...section(
      'Unreachable tasks',
      unreachableTasks.map(({ taskId, hostname }) => `${taskId} on ${hostname}`),
    ),
    ...section('Failed starts that tripped the protection', protectedBy.map(failureText)),
    ...(status === 'PROTECTED' ? ['', 'Once the cause is gone: "paceline fleet start".'] : []),
  ];
}
