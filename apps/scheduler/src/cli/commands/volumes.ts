// volumes and volume destroy.
import { checkName, type Client, type VolumeView } from '@paceline/api';
import { Option, type Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { print, printJson, show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { fetchVolumes } from '../client/volumes.js';
import { waitFor, withWait, type WaitOptions } from '../client/wait.js';
import { withExamples } from '../format.js';
import { describeVolume, volumeTable } from '../volume-text.js';

interface DestroyOptions extends ClientOptions, WaitOptions {
  readonly forget?: boolean;
  readonly dryRun?: boolean;
}

export function addVolumeCommands(program: Command): void {
  const volumes = clientCommand(program, 'volumes [job]', 'list the persistent volumes, also those of deleted jobs');
  withExamples(volumes, 'volumes', 'volumes db').action(listVolumes);

  const volume = program.command('volume').description('destroy or forget a persistent volume');
  withExamples(volume, 'volume destroy ID --dry-run', 'volume destroy ID --wait', 'volume destroy ID --forget');
  withWait(clientCommand(volume, 'destroy <id>', 'erase a volume that no task has, for good'), 'it is gone')
    .option(
      '--forget',
      'erase nothing, but give up the volume and any task in doubt, so that the instance starts afresh',
    )
    .addOption(new Option('--dry-run', 'say which volume this is, and change nothing').conflicts(['wait', 'timeout']))
    .action(destroyVolume);
}

async function listVolumes(job: string | undefined, options: ClientOptions): Promise<void> {
  if (job !== undefined) checkName(job);
  const client = connect(options);
  const list = await fetchVolumes(client, { job });
  // A mistyped name must not read as "this job has no data".
  if (job !== undefined && list.items.length === 0) await client.call('getJob', { name: job });
  show(options, list, () => {
    if (list.items.length > 0) return volumeTable(list.items);
    return [job === undefined ? 'No volumes. A service gets them with "persistentVolumes".' : `${job} has no volumes.`];
  });
}

async function findVolume(client: Client, id: string): Promise<VolumeView | undefined> {
  return (await fetchVolumes(client, { search: id })).items.find((volume) => volume.id === id);
}

async function destroyVolume(id: string, options: DestroyOptions): Promise<void> {
  if (!/^[!-~]{1,256}$/.test(id) || /^\.+$/.test(id))
    throw new UserError('Give the whole id of one volume, as "paceline volumes" lists it.', EXIT.usage);
  const client = connect(options);
  const { forget } = options;
  if (options.dryRun) {
    const found = await findVolume(client, id);
    if (!found) throw new UserError(`No volume has the id "${id}". "paceline volumes" lists the ids.`);
    show(options, found, () => [
      `Would ${forget ? 'forget' : 'erase'} ${describeVolume(found)}, which is ${found.state}.`,
      ...(found.taskId === undefined ? [] : [`The task ${found.taskId} has it. Stop the job or scale it down first.`]),
    ]);
    return;
  }
  const volume = await client.call('destroyVolume', { id, query: { forget } });
  const said = forget
    ? `Forgot ${describeVolume(volume)}. Nothing was erased: while its agent has it, it is listed as orphaned.`
    : `Destroying ${describeVolume(volume)}. Its data is erased as soon as Mesos offers it.`;
  if (!options.json) print([said]);
  if (options.wait && !forget) {
    await waitFor(`${id} to be destroyed`, options, async (progress) => {
      const left = await findVolume(client, id);
      if (left) progress.update(left.detail ?? left.state);
      return left ? undefined : true;
    });
    if (!options.json) print(['It is gone.']);
  }
  if (options.json) printJson(volume);
}
