import { describe, expect, it } from 'vitest';
import { formatJobs, locateFaults, parseJob, parseJobs, parseVariables } from '../src/index.js';
import { BASE_YAML, job, problemsOf } from './support.js';

const optionsOf = (values = {}) => ({ variables: new Map(Object.entries(values)) });
const filled = (source, values = {}) => parseJob(source, optionsOf(values));
const messagesOf = (source, values = {}) => problemsOf(() => filled(source, values)).map(({ message }) => message);

describe('a variable', () => {
  it.each([
    'env:\n  A: ${{ V }}',
    'env:\n  A: "${{V}}"',
    "env:\n  A: '${{\tV }}' # ${{ UNUSED }}",
    'env: { A: ${{ V }}}',
    'env:\n  A: >- # ${{ UNUSED }}\n    ${{ V }}',
    'x-a: &a ${{ V }}\nenv: { A: *a }',
  ])('stays the very text that was given, in %j', (fields) => {
    const values = [
      '007',
      '1.10',
      'true',
      'null',
      '',
      ' a\nuser: root\n',
      '"\'\\n',
      'a, B: c }',
      '# $& $1',
      '${{ V }}',
    ];
    for (const V of values) expect(filled(BASE_YAML + fields, { V })).toEqual(job({ env: { A: V } }));
  });

  it.each([
    'name: web-${{ N }}\nresources: { cpus: ${{ C }} }\ncommand: [a, ${{ C }}${{ N }}]\ninstances: ${{ N }}\n' +
      'revocable: ${{ B }}\nkillDelay: ${{ N }}s',
    '{"name":"web-${{ N }}","resources":{"cpus":${{C}}},"command":["a","${{C}}${{N}}"],"instances":"${{ N }}",' +
      '"revocable":${{ B }},"killDelay":"${{ N }}s"}',
  ])('can be a number, a boolean, a duration or part of a text (%#)', (source) => {
    const fields = {
      resources: { cpus: 0.5 },
      command: ['a', '0.503'],
      instances: 3,
      revocable: true,
      killDelay: '3s',
    };
    expect(filled(source, { N: '3', C: '0.50', B: 'true' })).toEqual(job({ name: 'web-3', ...fields }));
  });

  it.each([
    ['$V ${V} $$ {{ V }}', '$V ${V} $$ {{ V }}'],
    ['$${{ V }} $${{ a || b }} $${{', '${{ V }} ${{ a || b }} ${{'],
    ['$$${{ V }} $$$${{ V }}', '$5 $${{ V }}'],
    ['"\\u0024{{ V }} ${{ V }}"', '${{ V }} 5'],
  ])('leaves %s as %s', (written, description) => {
    expect(filled(`${BASE_YAML}description: ${written}`, { V: '5' })).toEqual(job({ description }));
  });

  it('is plain text to a caller that gives no variables', () => {
    expect(parseJob(`${BASE_YAML}description: \${{ V }} $\${{`).description).toBe('${{ V }} $${{');
  });

  it('is reported wherever it is missing, beside the other faults and with none that only follow from it', () => {
    const source = [
      'name: ${{ NAME }}',
      'resources: { cpus: ${{ CPUS }}, mem: lots }',
      'description: ${{ LINES }}',
      'command: |',
      '  cd app',
      '  ./serve ${{ TGA }} ${{ 1 + 1 }}',
      'ports: [{ name: ${{ PORT }} }]',
      'healthCheck: { tcp: { port: http } }',
      'instanses: ${{ TAG }}',
    ].join('\r\n');
    expect(messagesOf(source, { LINES: 'a\nb\nc', TAG: '1' })).toEqual([
      expect.stringContaining('line 1, column 7: The variable "NAME" is not given.'),
      expect.stringContaining('line 2, column 20: The variable "CPUS"'),
      expect.stringContaining('line 2, column 33: resources.mem must be'),
      'line 6, column 11: The variable "TGA" is not given. Did you mean "TAG"?',
      expect.stringMatching(/^line 6, column 22: Write a variable as .* write \$\$\{\{\.$/),
      expect.stringContaining('line 7, column 17: The variable "PORT"'),
      expect.stringContaining('line 9, column 1: instanses is not a known key'),
    ]);
  });

  it.each(['env: { ${{ V }}: a }', 'env: { "A_${{ V }}": a }', 'x-a: &a ${{ V }}\nenv: { *a : a }'])(
    'is refused in the key of %j',
    (fields) => {
      expect(messagesOf(BASE_YAML + fields, { V: 'A' })).toEqual([expect.stringContaining('this is a key')]);
    },
  );

  it.each([
    'instances: ${{ V }}',
    'kind: ${{ V }}',
    'env: ${{ V }}',
    'constraints: [[a, LIKE, ${{ V }}]]',
    'ports: [{ name: a, env: [${{ V }}, ${{ V }}] }]',
    'x-a: &a ${{ V }}\n*a : 1',
  ])('stays out of the message about %j', (fields) => {
    expect(messagesOf(BASE_YAML + fields, { V: 'hunter2(' }).join()).not.toContain('hunter2');
  });

  it('counts towards the limits', () => {
    const V = 'x'.repeat(600_000);
    expect(messagesOf(`${BASE_YAML}description: ${'${{V}}'.repeat(5000)}`, { V })[0]).toContain('holds too much');
    expect(() => parseJobs(`${BASE_YAML}description: \${{V}}\${{V}}`, optionsOf({ V }))).toThrow('over 1 MiB');
  });

  it("keeps the places of a caller's own faults", () => {
    const faults = [{ job: 0, path: ['name'], text: 'is taken' }];
    expect(locateFaults('{ a: ${{ V }}, name: a }', faults, optionsOf({ V: 'b' }))).toMatchObject([{ column: 16 }]);
  });

  it.each(['yaml', 'json'])('is not made of text that is formatted as %s', (format) => {
    const jobs = ['a', 'b'].map((name) => job({ name, command: 'echo ${{ V }}\n$${{', labels: { '${{': 'a' } }));
    expect(parseJobs(formatJobs(jobs, format), optionsOf())).toEqual(jobs);
  });
});

describe('a var file', () => {
  const CLEAN = `# It's "ours"
TAG=1.10
export A = two words # why
  B="a # b\\nc" # why
C='say "$x" \\n'

D="one
# two"
EMPTY=
BLANK= # none
URL=https://a.test/?b=c
TAG=007`;

  it.each(
    Object.entries({
      'as it is': CLEAN,
      'with CRLF and a BOM': Buffer.from(`\uFEFF${CLEAN.replaceAll('\n', '\r\n')}\r\n`),
      'with CR and spaces at the end': `${CLEAN.replaceAll('\n', '\r')} \u00a0`,
      'in UTF-16': Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'),
    }),
  )('is read %s', (_, source) => {
    expect(Object.fromEntries(parseVariables(source))).toEqual({
      TAG: '007',
      A: 'two words',
      B: 'a # b\nc',
      C: 'say "$x" \\n',
      D: 'one\n# two',
      EMPTY: '',
      BLANK: '',
      URL: 'https://a.test/?b=c',
    });
  });

  it.each([
    ['hunter2', 'not NAME=VALUE'],
    ['B: hunter2', 'not NAME=VALUE'],
    ['B: hunter2==', 'must start with NAME='],
    ['B=hunter2#3', 'holds a #'],
    ['B="hunter2\nC=1', 'closing quote'],
    ['B="hunter2\\"3"', 'closing quote'],
    ['B=“hunter2”', 'straight quotes'],
  ])('is refused at the line %j, which is not repeated', (line, words) => {
    const [{ message }, ...others] = problemsOf(() => parseVariables(`A='1\n2'\n${line}\n`));
    expect([message, others]).toEqual([expect.stringMatching(new RegExp(`^line 3, .*${words}`)), []]);
    expect(message).not.toContain('hunter2');
  });
});
