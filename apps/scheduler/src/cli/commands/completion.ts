// Shell completion. The script that `completion` prints calls the hidden `complete` at each Tab.
import { Argument, type Command } from 'commander';
import { print } from '../../common/output.js';
import { withExamples } from '../format.js';

const SHELLS = ['bash', 'zsh', 'fish', 'powershell'];

/** The library's script declares constants, so reading it a second time would print errors. */
const BEFORE_BASH_SCRIPT = ['if ! declare -F __paceline_complete >/dev/null; then'];

/** The library's script needs one function of the package bash-completion, and does not let bash offer files. */
const AFTER_BASH_SCRIPT = [
  'fi',
  'declare -F _get_comp_words_by_ref >/dev/null || _get_comp_words_by_ref() {',
  '    cword=$COMP_CWORD cur=${COMP_WORDS[cword]} prev=${COMP_WORDS[cword-1]} words=("${COMP_WORDS[@]:0:cword+1}")',
  '}',
  'complete -o default -F __paceline_complete paceline',
];

/** The library adds commands of these names to the program that it reads, so `withoutThem` makes one for it. */
export function addCompletionCommands(program: Command, withoutThem: () => Command): void {
  const completion = program
    .command('completion')
    .description('print the script that completes commands and flags in a shell')
    .addArgument(new Argument('<shell>', 'the shell that will run the script').choices(SHELLS))
    .action(printScript);
  withExamples(completion, 'completion bash > ~/.paceline.bash', 'completion zsh > "${fpath[1]}/_paceline"');

  program
    .command('complete', { hidden: true })
    .argument('[word...]')
    .action((words: string[]) => complete(withoutThem(), words));
}

async function printScript(shell: string): Promise<void> {
  const { script } = await import('@bomb.sh/tab');
  if (shell === 'bash') print(BEFORE_BASH_SCRIPT);
  script(shell, 'paceline', 'paceline');
  if (shell === 'bash') print(AFTER_BASH_SCRIPT);
}

/** The last word is the one that is being typed. */
async function complete(program: Command, words: string[]): Promise<void> {
  const [{ ShellCompDirective }, { default: tab }] = await Promise.all([
    import('@bomb.sh/tab'),
    import('@bomb.sh/tab/commander'),
  ]);
  // The library always tells the shell to offer no files.
  if (endsInPath(program, words)) print([`:${ShellCompDirective.ShellCompDirectiveDefault}`]);
  else tab(program, { completionCommandName: 'completion' }).parse(words);
}

function endsInPath(program: Command, words: readonly string[]): boolean {
  const before = words.slice(0, -1);
  const command = before.reduce((at, word) => at.commands.find((one) => one.name() === word) ?? at, program);
  const flag = command.options.find(({ long, required }) => required && long === before.at(-1));
  if (flag) return /<(file|dir)>/.test(flag.flags);
  return !words.at(-1)?.startsWith('-') && command.registeredArguments.some((one) => one.name() === 'file');
}
