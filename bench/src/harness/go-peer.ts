import { join } from 'node:path';
import { execa } from 'execa';
import { BenchError } from '../errors.js';
import { GO_PEER_DIR } from '../paths.js';
import { say } from '../progress.js';
import type { Scope } from './scope.js';

const DEBIAN_GOPATH = '/usr/share/gocode';

/** Returns the program's path. It is built from installed sources, and nothing is downloaded. */
export async function buildGoPeer(scope: Scope): Promise<string> {
  say('Building the Go peer');
  const path = join(await scope.makeTempDir(), 'peer');
  const GOPATH = [process.env.GOPATH, DEBIAN_GOPATH].filter(Boolean).join(':');
  const { failed, stderr } = await execa('go', ['build', '-o', path, '.'], {
    cwd: GO_PEER_DIR,
    env: { GO111MODULE: 'off', GOPATH },
    reject: false,
  });
  if (!failed) return path;
  const cause = stderr ? ` Go said: ${stderr.split('\n', 1).join()}` : '';
  throw new BenchError(
    `The Go peer needs Go and mesos-go (apt-get install golang-go golang-github-mesos-mesos-go-dev).${cause}`,
  );
}
