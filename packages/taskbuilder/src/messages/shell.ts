// Shell text that is put around a task's command, so that its programs get SIGTERM and their whole grace period.
// It is POSIX, and needs no program but `sleep`. It is terse because every task carries it.
import { parameterOf } from '../docker-options.js';
import type { TaskSpec } from '../task-spec.js';

/**
 * Waits for each other live process of the shell's session. `wait` would not do, as it misses the children of a
 * script or a subshell that SIGTERM has ended. In `stat`, the state and the session are fields 1 and 4 after the name.
 */
const AWAIT_SESSION = awaiting('$4 = $$');
/** The session of a pod's member is led by the shell's parent, which Mesos puts there to pass signals on. */
const AWAIT_MEMBER = 'read s</proc/$$/stat;set -- ${s##*)};_id=$4;' + awaiting('$4 = $_id -a $p != /proc/$PPID');

/** Those that images name as their STOPSIGNAL, which `docker stop` sends in place of SIGTERM. */
const STOP_SIGNALS = 'TERM INT QUIT USR1 WINCH';

const SEVERAL_COMMANDS = /[;&|\n]/;
const BACKGROUND_JOB = /(?<![&<>])&(?!&)/;

/** What Mesos is to run with `sh -c` for a command that is written as text. */
export function shellTextOf(
  command: string,
  { container, executor, killGracePeriodMs }: TaskSpec,
  isInPod = false,
): string {
  // A custom executor is told to stop by a message, and stops its task in its own way.
  if (executor || killGracePeriodMs === 'none') return command;
  if (isInPod) return forwardingTheSignal(command, '0', AWAIT_MEMBER);
  if (container?.type !== 'docker') return outlastingItsPrograms(command);
  // With this parameter, the text goes to a program of the job's choice, which need not be a shell.
  const entrypoint = parameterOf(container, 'entrypoint') ?? 'sh';
  return /(^|\/)(a|ba|da)?sh$/.test(entrypoint) ? forwardingTheSignal(command, '-$$', AWAIT_SESSION) : command;
}

function awaiting(isOfSession: string): string {
  return (
    `for p in /proc/[1-9]*;do while read s<$p/stat&&set -- \${s##*)}&&[ ${isOfSession} -a $1 != Z -a $p != /proc/$$ ];` +
    'do sleep .1;done;done 2>/dev/null'
  );
}

/** An executor aborts when a check's process dies of a signal. The outer shell turns that into an exit code. */
export function exitingOnSignal(command: string): string {
  return `${innerShell(command)};exit`;
}

export function shellWord(word: string): string {
  return `'${word.replaceAll("'", String.raw`'\''`)}'`;
}

/**
 * Mesos' command executor signals every process, but destroys the container as soon as the first one ends. A trap
 * keeps that shell alive. It runs once the program in the foreground has ended, and lets no further command start.
 */
function outlastingItsPrograms(command: string): string {
  // A command that would replace the trap, or leave its jobs without the shell, gets a shell of its own.
  const isNested = /\btrap\b/.test(command) || (/\bexec\b/.test(command) && BACKGROUND_JOB.test(command));
  // A list of commands that is cut short must not pass for a success.
  const status = !isNested && SEVERAL_COMMANDS.test(command) ? '143' : '$?';
  const trap = `trap 'c=${status};set +efu;unset IFS;${AWAIT_SESSION};wait;exit $c' TERM;`;
  return trap + (isNested ? `${innerShell(command)};exit` : command);
}

/**
 * Docker and the default executor signal only the first process, and a shell runs no trap while it has a program in the foreground. So the
 * command runs in the background, and is handed the input that it would lose there. A background job also ignores
 * SIGINT and SIGQUIT until it sets a handler. Only bash lets `trap -` undo that.
 */
function forwardingTheSignal(command: string, group: string, awaitOthers: string): string {
  return [
    // `group` is the shell's process group. For PID 1, `-$$` is every other process of the container.
    `_all(){ [ "$_told" ]&&return;_told=1;trap "" TERM;kill -TERM ${group}||kill $!;}`,
    // A program that has taken the inner shell's place is left to stop its own workers first.
    '_stop(){ _stopping=1;if [ /proc/$!/exe -ef /proc/$$/exe ];then _all;else kill -$1 $!;fi;}',
    `{ (trap - INT QUIT;exec ${innerShell(command)} <&3 3<&-)& } 3<&0`,
    'exec 2>/dev/null;_told= _stopping=',
    `for s in ${STOP_SIGNALS};do trap "_stop $s" $s;done`,
    // A signal interrupts `wait`.
    'while wait $!;_status=$?;kill -0 $!;do :;done',
    '[ "$_stopping" ]||exit $_status',
    `_all;if [ $$ = 1 ];then while kill -0 -1;do sleep .1;done;else ${awaitOthers};fi`,
    'exit $_status',
  ].join('\n');
}

/** `$0` is the shell that runs the outer text. */
function innerShell(command: string): string {
  return `"$0" -c ${shellWord(command)}`;
}
