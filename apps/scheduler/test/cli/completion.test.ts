import { execa } from 'execa';
import { expect, it } from 'vitest';
import { PACELINE } from '@paceline/test-programs';
import { runInProcess } from './support.js';

it('completes commands and flags in a bare bash, and leaves files to it', async () => {
  const script = `
    paceline() { node "$PACELINE" "$@"; }
    compopt() { options+=" $*"; }
    script=$(paceline completion bash)
    eval "$script"; eval "$script"
    tab() {
      COMP_WORDS=(paceline "$@") COMP_CWORD=$# options=
      __paceline_complete
      echo "\${COMPREPLY[*]}|$options"
    }
    tab val; tab fleet sto; tab plan --va; tab run --wait ''; tab status --token-file ''; complete -p paceline`;
  const { stdout, stderr } = await execa('bash', ['--norc', '-c', script], { env: { PACELINE } });
  expect(stderr).toBe('');
  expect(stdout.split('\n')).toEqual([
    'validate| +o default',
    'stop| +o default',
    '--var --var-file| +o default',
    '|',
    '|',
    'complete -o default -F __paceline_complete paceline',
  ]);
});

it('names the shells that it knows', async () => {
  const { code, stderr } = await runInProcess(['completion', 'csh']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('bash, zsh, fish, powershell')]);
});
