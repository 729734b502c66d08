export const A_SANDBOX_PATH = 'a path inside the sandbox, such as out/report.csv, with no ".." and no "/" at its start';

/** The path without its `.` and empty parts, which leaves nothing of the sandbox's own. Undefined if it may lead out. */
export function sandboxPathOf(text: string): string | undefined {
  // On Windows a backslash separates names too.
  if (/^[/\\]|\0|(^|[/\\])\.\.([/\\]|$)/.test(text)) return undefined;
  return text
    .split('/')
    .filter((name) => name !== '' && name !== '.')
    .join('/');
}
