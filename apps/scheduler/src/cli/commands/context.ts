// context set, use, list, current, unset and delete.
import { resolve } from 'node:path';
import { InvalidArgumentError, type Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { print, printError, show } from '../../common/output.js';
import { readFileOf } from '../../common/read-file.js';
import { parseClientToken } from '../../common/token-text.js';
import { contextNamed, defaultContextName, readContexts, variable, writeContexts } from '../client/contexts.js';
import { addressesOf, expectTls, readAuthority, type TargetFlags } from '../client/target.js';
import { table, withExamples } from '../format.js';

export function addContextCommands(program: Command): void {
  const context = program.command('context').description("name a cluster's addresses, token file and authority");
  withExamples(
    context,
    'context set prod --url sched1:8470,sched2:8470 --token-file ops.token --ca ca.pem',
    'context use prod',
    'jobs --context prod',
  );
  context
    .command('set')
    .description('create a context, or change the parts of it that you give')
    .argument('<name>', "the context's name", parseName)
    .option('--url <urls>', "the schedulers' addresses, with commas between")
    .option('--token-file <file>', 'a file that holds the API token, or "" for none')
    .option('--ca <file>', 'the PEM certificate of a private authority, or "" for none')
    .action(setContext);
  context.command('use <name>').description('make a context the current one').action(useContext);
  context.command('list').description('list the contexts').option('--json', 'print JSON').action(listContexts);
  context.command('current').description('print the name of the current context').action(showCurrent);
  context.command('unset').description('make no context the current one').action(unsetContext);
  context.command('delete <name>').description('forget a context, and leave its files').action(deleteContext);
}

function parseName(text: string): string {
  if (/^\w[\w.@-]{0,63}$/.test(text)) return text;
  throw new InvalidArgumentError('Give up to 64 letters, digits, dots and dashes, such as prod-eu.');
}

async function setContext(name: string, flags: TargetFlags): Promise<void> {
  const all = await readContexts();
  const before = all.contexts.find((each) => each.name === name);
  // Absolute, since the context is used from any directory.
  const pathOf = (part: 'tokenFile' | 'ca'): string | undefined => {
    const given = flags[part];
    if (given === undefined) return before?.[part];
    return given === '' ? undefined : resolve(given);
  };
  const [url, tokenFile, ca] = [flags.url ?? before?.url, pathOf('tokenFile'), pathOf('ca')];
  if (url === undefined) throw new UserError(`${name} is a new context, so it needs --url.`, EXIT.usage);
  const addresses = addressesOf({ url, ca });
  if (ca !== undefined) expectTls(addresses);
  if (flags.tokenFile) parseClientToken(await readFileOf('--token-file', flags.tokenFile), flags.tokenFile);
  if (flags.ca) await readAuthority(flags.ca);

  const contexts = [
    ...all.contexts.filter((each) => each !== before),
    { name, url: addresses.join(','), tokenFile, ca },
  ];
  await writeContexts({ ...all, contexts: contexts.sort((a, b) => a.name.localeCompare(b.name)) });
  print([
    before
      ? `Changed the context ${name}.`
      : `Created the context ${name}. "paceline context use ${name}" makes it current.`,
  ]);
}

async function useContext(name: string): Promise<void> {
  const all = await readContexts();
  const { url } = contextNamed(all, name);
  await writeContexts({ ...all, current: name });
  print([`The current context is ${name}, at ${url}.`]);
  noteVariables();
}

async function listContexts(options: { readonly json?: boolean }): Promise<void> {
  const all = await readContexts();
  const current = defaultContextName(all);
  show(options, { ...all, current }, () =>
    all.contexts.length === 0
      ? ['No contexts. "paceline context set NAME --url URL" creates one.']
      : table(all.contexts, [
          ['CURRENT', ({ name }) => (name === current ? '*' : ' ')],
          ['NAME', ({ name }) => name],
          ['URL', ({ url }) => url],
          ['TOKEN FILE', ({ tokenFile }) => tokenFile],
          ['CA', ({ ca }) => ca],
        ]),
  );
  noteVariables();
}

async function showCurrent(): Promise<void> {
  const all = await readContexts();
  const name = defaultContextName(all);
  if (name === undefined) throw new UserError('No context is current. "paceline context use NAME" chooses one.');
  print([contextNamed(all, name).name]);
  noteVariables();
}

async function unsetContext(): Promise<void> {
  await writeContexts({ ...(await readContexts()), current: undefined });
  print(['No context is current.']);
  noteVariables();
}

async function deleteContext(name: string): Promise<void> {
  const all = await readContexts();
  const doomed = contextNamed(all, name);
  const wasCurrent = all.current === name;
  await writeContexts({
    current: wasCurrent ? undefined : all.current,
    contexts: all.contexts.filter((each) => each !== doomed),
  });
  print([`Deleted the context ${name}.${wasCurrent ? ' No context is current.' : ''}`]);
}

function noteVariables(): void {
  const name = (['PACELINE_URL', 'PACELINE_CONTEXT'] as const).find((each) => variable(each) !== undefined);
  if (name) printError([`${name} is set here, and outranks "paceline context use".`]);
}
