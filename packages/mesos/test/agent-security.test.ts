import dns from 'node:dns';
import { beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { AgentClient } from '@paceline/mesos';
import { makeCertificates } from '@paceline/testkit/certificates';
import { answer, serve } from './scripted-master.js';

const { ca, ...tls } = makeCertificates();
const FILE = answer(200, JSON.stringify({ read_file: { size: 0 } }));
const credentials = { principal: 'framework', secret: 'of-the-master' };
const agentCredentials = { principal: 'reader', secret: 'of-the-agents' };

/** Offers say `http` whatever the agent speaks. */
function read(options, { port }, host = '127.0.0.1') {
  const client = new AgentClient(options);
  onTestFinished(() => client.close());
  const file = { frameworkId: 'f', executorId: 'e', file: 'stdout', offset: 0, length: 1 };
  return client.readSandboxFile({ agentUrl: `http://${host}:${port}`, ...file });
}

const sentTo = ({ requests }) => requests.map(({ headers }) => atob(headers.authorization?.slice(6) ?? ''));

describe('the scheme', () => {
  it('is https with a client certificate, which the agent gets', async () => {
    const { ca: clientCa, ...clientCertificate } = makeCertificates();
    const agent = await serve(FILE, { ...tls, ca: clientCa, requestCert: true });
    await read({ ca, clientCertificate }, agent);
    expect(agent.requests[0].socket.authorized).toBe(true);
  });

  it('is https when there is a CA', async () => {
    const agent = await serve(FILE, tls);
    await read({ ca, credentials }, agent);
    expect(sentTo(agent)).toEqual(['framework:of-the-master']);
  });

  it.each([{ ca }, { isMasterOverTls: () => true }, { scheme: 'https' }])(
    'never falls back to http, case %#',
    async (options) => {
      const agent = await serve(FILE);
      await expect(read({ ...options, credentials }, agent)).rejects.toMatchObject({ code: 'tls' });
      expect(agent.requests).toEqual([]);
    },
  );

  it('is http when the agents are said to speak it', async () => {
    const agent = await serve(FILE);
    await read({ ca, credentials, scheme: 'http' }, agent);
    expect(sentTo(agent)).toEqual(['framework:of-the-master']);
  });
});

describe('an agent without TLS, whose name could be that of another machine', () => {
  const HOST = 'agent.localhost';
  beforeEach(() => {
    const { lookup } = dns;
    const spy = vi.spyOn(dns, 'lookup').mockImplementation((_host, ...rest) => lookup('127.0.0.1', ...rest));
    return () => spy.mockRestore();
  });

  it("is not sent the master's secret, and its refusal says so", async () => {
    const agent = await serve(answer(401));
    await expect(read({ credentials }, agent, HOST)).rejects.toThrow(/the master's are not sent to it without TLS/);
    expect(sentTo(agent)).toEqual(['']);
  });

  it("is sent the agents' own", async () => {
    const agent = await serve(FILE);
    await read({ credentials, agentCredentials }, agent, HOST);
    expect(sentTo(agent)).toEqual(['reader:of-the-agents']);
  });
});
