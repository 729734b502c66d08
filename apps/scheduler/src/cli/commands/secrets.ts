// secrets, secret set, secret delete and secret rekey.
import { ago } from '@paceline/api';
import { counted } from '@paceline/text';
import { InvalidArgumentError, type Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { fetchList } from '../client/paging.js';
import { table, withExamples } from '../format.js';
import { readSecretValue } from '../secret-input.js';

interface SecretOptions extends ClientOptions {
  readonly pool: string;
  readonly exact?: boolean;
}

export function addSecretCommands(program: Command): void {
  const secrets = clientCommand(program, 'secrets [search]', 'list the secrets and the jobs that use them');
  secrets.option('--pool <name>', 'only those in this pool, or in one below it', parsePool);
  withExamples(secrets, 'secrets', 'secrets --pool eng').action(listSecrets);

  const secret = program.command('secret').description('set or delete a secret, or seal all with a new key');
  withExamples(
    secret,
    'secret set db-password --pool eng.ml < password.txt',
    'secret delete db-password',
    'secret rekey',
  );
  clientCommand(secret, 'set <name>', 'store the value that standard input gives, up to 32 KiB')
    .option('--pool <name>', 'the pool of the jobs that use it', parsePool, 'default')
    .option('--exact', 'keep a last line end and a byte order mark')
    // So that the refusal is ours, and does not repeat what may be the value.
    .allowExcessArguments()
    .action(setSecret);
  clientCommand(secret, 'delete <name>', 'delete a secret that no job uses')
    .option('--pool <name>', 'its pool', parsePool, 'default')
    .action(deleteSecret);
  clientCommand(secret, 'rekey', "seal every secret with the scheduler's first key").action(rekey);
}

function parsePool(text: string): string {
  if (text === '') throw new InvalidArgumentError("Give a pool's name.");
  return text;
}

async function listSecrets(search: string | undefined, options: ClientOptions & { pool?: string }): Promise<void> {
  const client = connect(options);
  const { pool } = options;
  const list = await fetchList({ limit: 0 }, (page) =>
    client.call('listSecrets', { query: { search, pool, ...page } }),
  );
  show(options, list, () => {
    if (list.items.length === 0)
      return [(search ?? pool) ? 'No secret matches.' : 'No secrets. Store one with "paceline secret set NAME".'];
    return table(list.items, [
      ['POOL', (secret) => secret.pool],
      ['NAME', (secret) => secret.name],
      ['VERSION', (secret) => secret.version],
      ['KEY', ({ keyId, readable }) => (readable ? keyId : `${keyId} (missing or wrong)`)],
      ['UPDATED', (secret) => ago(secret.updatedAt)],
      ['JOBS', (secret) => secret.jobs.join(', ') || undefined],
    ]);
  });
}

async function setSecret(name: string, options: SecretOptions, { args }: Command): Promise<void> {
  const { A_SECRET_NAME, isSecretName } = await import('@paceline/jobspec');
  // A name goes into the scheduler's log, so NAME=VALUE must not be sent as one.
  if (args.length > 1 || !isSecretName(name)) {
    throw new UserError(
      `Give only a name, which is ${A_SECRET_NAME}. The value comes from standard input.`,
      EXIT.usage,
    );
  }
  const value = await readSecretValue(process.stdin, options.exact === true);
  const secret = await connect(options).call('setSecret', { pool: options.pool, name, body: { value } });
  const { pool, version, jobs } = secret;
  show(options, secret, () => [
    `Stored version ${version} of ${name} in the pool ${pool}.`,
    ...(jobs.length > 0 ? [`Running tasks keep their value until "paceline restart JOB": ${jobs.join(', ')}.`] : []),
  ]);
}

async function deleteSecret(name: string, options: SecretOptions): Promise<void> {
  const secret = await connect(options).call('deleteSecret', { pool: options.pool, name });
  show(options, secret, () => [`Deleted ${name} from the pool ${secret.pool}.`]);
}

async function rekey(options: ClientOptions): Promise<void> {
  const answer = await connect(options).call('rekeySecrets');
  const { keyId, resealed, unchanged, unreadable } = answer;
  show(options, answer, () => [
    `Sealed ${counted(resealed, 'secret')} with the key ${keyId}.${unchanged > 0 ? ` ${unchanged} had it already.` : ''}`,
  ]);
  if (unreadable.length === 0) return;
  const lines = unreadable.map((secret) => `${secret.pool}/${secret.name} needs the key ${secret.keyId}`);
  throw new UserError(
    ['No key opens these secrets. Add their keys and rekey again, or set them anew.', ...lines].join('\n'),
  );
}
