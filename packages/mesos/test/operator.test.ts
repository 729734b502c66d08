import { describe, expect, it, onTestFinished } from 'vitest';
import { AgentClient, OperatorClient, v1 } from '@paceline/mesos';
import { decode, encode } from '@paceline/mesos-kit/wire';
import { readRecording, recordingNames } from '@paceline/testkit/recordings';
import { answer, redirectTo, serve } from './scripted-master.js';

const NO_AGENTS = answer(200, encode('master.Response', { type: 'GET_AGENTS', get_agents: {} }));
const DRAIN = { type: v1.master.Call.Type.DRAIN_AGENT, drain_agent: { agent_id: { value: 'a' } } };

function closing(client) {
  onTestFinished(() => client.close());
  return client;
}

describe('the operator client', () => {
  const operator = (master, options = {}) => closing(new OperatorClient({ master, ...options }));
  const recorded = recordingNames.flatMap(readRecording).filter((line) => line.operator);

  it.each(recorded.map((line) => [line.operator.type, line.status, line]))(
    'makes a recorded %s and reads its %i',
    async (_, status, line) => {
      const master = await serve(answer(status, Buffer.from(line.answerBytes, 'base64')));
      const result = operator(master.url).call(v1.master.Call.decode(Buffer.from(line.bytes, 'base64')));
      if (status >= 400) {
        await expect(result).rejects.toThrow(line.answer.text);
      } else {
        const response = await result;
        const read = response ? decode('master.Response', v1.master.Response.encode(response).finish()) : {};
        expect(read).toEqual(status === 202 ? {} : line.answer);
      }
      expect(decode('master.Call', master.requests[0].body)).toEqual(line.operator);
    },
  );

  it('lists tasks', async () => {
    const ids = { task_id: { value: 't' }, framework_id: { value: 'f' }, agent_id: { value: 'a' } };
    const get_tasks = { tasks: [{ name: 'web', state: 'TASK_RUNNING', ...ids }] };
    const master = await serve(answer(200, encode('master.Response', { type: 'GET_TASKS', get_tasks })));
    expect((await operator(master.url).getTasks()).tasks).toMatchObject([ids]);
  });

  it('follows a redirect with its credentials, remembers the leader, and looks again when it is gone', async () => {
    const leader = await serve(NO_AGENTS);
    let onStandby = redirectTo(leader, '/master/api/v1');
    const standby = await serve((request) => onStandby(request));
    const client = operator(standby.url, { credentials: { principal: 'a', secret: 'b' } });
    await client.getAgents();
    await client.getAgents();
    expect(standby.requests).toHaveLength(1);
    expect(leader.requests.map(({ headers }) => headers.authorization)).toEqual(['Basic YTpi', 'Basic YTpi']);
    leader.stop();
    onStandby = NO_AGENTS;
    expect((await client.getAgents()).agents).toEqual([]);
  });

  it('repeats a read on the next master, but not a change that may have landed', async () => {
    const [broken, working] = [await serve(({ socket }) => socket.destroy()), await serve(NO_AGENTS)];
    const client = operator(`${broken.url},${working.url}`);
    await expect(client.call(DRAIN)).rejects.toMatchObject({ mayHaveLanded: true });
    expect(working.requests).toEqual([]);
    expect((await client.getAgents()).agents).toEqual([]);
  });

  it('gives up on a redirect loop', async () => {
    const master = await serve((request) => redirectTo(master, '/master/api/v1')(request));
    await expect(operator(master.url).getAgents()).rejects.toMatchObject({ code: 'redirect-loop' });
  });

  it.each(['', '<html>'])('does not take the answer %j for an empty cluster', async (body) => {
    const master = await serve(answer(200, body));
    await expect(operator(master.url).getAgents()).rejects.toMatchObject({ code: 'protocol' });
  });
});

describe('the agent client', () => {
  const request = { frameworkId: 'f', executorId: 'web-0-1', file: 'stdout', offset: 3, length: 2 };
  const read = (agent, changes = {}) =>
    closing(new AgentClient({})).readSandboxFile({ ...request, agentUrl: agent.url, ...changes });

  it("reads part of a sandbox's file", async () => {
    const agent = await serve(answer(200, JSON.stringify({ type: 'READ_FILE', read_file: { size: 9, data: '/wA=' } })));
    expect(await read(agent)).toEqual({ size: 9, data: Buffer.of(255, 0) });
    expect(JSON.parse(agent.requests[0].body)).toEqual({
      type: 'READ_FILE',
      read_file: { path: '/frameworks/f/executors/web-0-1/runs/latest/stdout', offset: 3, length: 2 },
    });
  });

  it.each([
    [404, '', 'not-found'],
    [200, '{}', 'protocol'],
  ])('explains the answer %i %j', async (status, body, code) => {
    await expect(read(await serve(answer(status, body)))).rejects.toMatchObject({ code });
  });

  it.each([{ file: '../stdout' }, { file: '/stdout' }, { executorId: '..' }, { frameworkId: 'a/b' }, { offset: -1 }])(
    'refuses %j without asking the agent',
    async (changes) => {
      const agent = await serve(answer(500));
      await expect(read(agent, changes)).rejects.toMatchObject({ code: 'bad-request' });
      expect(agent.requests).toEqual([]);
    },
  );
});
