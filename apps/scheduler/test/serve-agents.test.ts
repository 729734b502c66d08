// How `serve` reaches agents to read logs.
import { once } from 'node:events';
import { connect } from 'node:net';
import { createServer } from 'node:tls';
import { startFakeMaster } from '@paceline/fake-master';
import { expect, it, onTestFinished } from 'vitest';
import { makeCertificates } from '@paceline/testkit/certificates';
import { startScheduler } from '@paceline/test-programs';
import { fileWith } from '@paceline/testkit/temporary';
import { batch, isSucceeded } from './serve-support.js';

const { ca, ...tls } = makeCertificates();

/** A master behind TLS, whose agent speaks plain http. Resolves with the answer to a request for a task's output. */
async function logsOnTlsCluster(args, env = {}) {
  const credentials = [
    { principal: 'sched', secret: 'of-the-master' },
    { principal: 'reader', secret: 'of-the-agents' },
  ];
  const master = await startFakeMaster({ agents: 1, allocationIntervalMs: 10, execute: true, credentials });
  onTestFinished(() => master.close());
  const front = createServer(tls, (socket) => {
    const back = connect(Number(new URL(master.url).port), '127.0.0.1').on('error', () => socket.destroy());
    socket.on('error', () => back.destroy());
    socket.pipe(back).pipe(socket);
  });
  onTestFinished(() => void front.close());
  await once(front.listen(0, '127.0.0.1'), 'listening');

  const scheduler = await startScheduler({
    master: `https://127.0.0.1:${front.address().port}`,
    args: ['--principal', 'sched', ...args],
    // In place of --master-ca, so that the address alone asks for TLS.
    env: { PACELINE_MASTER_SECRET: 'of-the-master', NODE_EXTRA_CA_CERTS: fileWith(ca), ...env },
  });
  await scheduler.submit(batch('talk', { command: 'echo hello' }));
  await scheduler.untilJob('talk', isSucceeded);
  return scheduler.request('GET', '/v1/jobs/talk/logs');
}

it('speaks TLS to agents when it does to the master, and names the setting for agents that do not', async () => {
  const { status, body } = await logsOnTlsCluster([]);
  expect([status, body.detail]).toEqual([502, expect.stringMatching(/https:.*--agent-scheme http/)]);
});

it("reads logs over http when told to, with the agents' own credentials", async () => {
  const args = ['--agent-scheme', 'http', '--agent-principal', 'reader'];
  const { body } = await logsOnTlsCluster(args, { PACELINE_AGENT_SECRET: 'of-the-agents' });
  expect(atob(body.data)).toContain('hello');
  expect((await logsOnTlsCluster(args, { PACELINE_AGENT_SECRET: 'wrong' })).body.detail).toMatch(/401.*--agent-secret/);
});
