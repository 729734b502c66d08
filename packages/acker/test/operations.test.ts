import { OperationAcker } from '@paceline/acker';
import { expect, it } from 'vitest';

it('acknowledges feedback that has a uuid once, and retries a failure', async () => {
  const sent: unknown[] = [];
  const acker = new OperationAcker({
    send: (ack) => (sent.push(ack) === 1 ? Promise.reject(new Error('No answer.')) : Promise.resolve()),
  });
  const feedback = { operationId: 'op "1"', agentId: 'a', resourceProviderId: 'p', uuid: 'ab'.repeat(16) };
  const outcomes = [feedback, feedback, { ...feedback, uuid: undefined }].map((one) => acker.acknowledge(one));
  expect(outcomes).toEqual(['queued', 'duplicate', 'skipped']);
  await acker.close(5000);
  expect(sent).toEqual([feedback, feedback]);
  expect(acker.counts).toEqual({ sent: 1, failed: 1, deduplicated: 1, dropped: 0 });
});
