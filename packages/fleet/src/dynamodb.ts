import {
  ConditionalCheckFailedException,
  DynamoDBClient,
  GetItemCommand,
  UpdateItemCommand,
} from '@aws-sdk/client-dynamodb';
import type { AttributeValue, DynamoDBClientConfig, UpdateItemCommandInput } from '@aws-sdk/client-dynamodb';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { DEFAULT_RETRIES } from './defaults.js';
import { FleetError } from './errors.js';
import { toFleetStatus } from './status.js';
import type { FleetRecord, FleetStatus, QueueRecord } from './status.js';
import type { FleetStore } from './store.js';
import { checkTimerMs, formatStatusTime } from './time.js';

const KEY = { Id: { S: 'COMPUTE_FLEET' } };
const DEFAULT_REQUEST_TIMEOUT_MS = 10_000;

export interface DynamoFleetStoreOptions {
  table: string;
  /** Region, endpoint and credentials come from the AWS SDK's usual places unless given. */
  region?: string | undefined;
  endpoint?: string | undefined;
  credentials?: DynamoDBClientConfig['credentials'];
  /** Further attempts after the first, as boto3 counts them. 5 by default. */
  retries?: number | undefined;
  /** The URL of an HTTP or HTTPS proxy that takes CONNECT. */
  proxy?: string | undefined;
  /** For each attempt. 10 s by default. */
  requestTimeoutMs?: number | undefined;
}

/** The fleet record in the layout of AWS ParallelCluster's table. */
export class DynamoFleetStore implements FleetStore {
  readonly #client: DynamoDBClient;
  readonly #table: string;
  readonly #closed = new AbortController();

  constructor({
    table,
    retries = DEFAULT_RETRIES,
    proxy,
    requestTimeoutMs = DEFAULT_REQUEST_TIMEOUT_MS,
    region,
    endpoint,
    credentials,
  }: DynamoFleetStoreOptions) {
    if (!Number.isInteger(retries) || retries < 0) {
      throw new FleetError('bad-option', `retries is ${retries}. Give a whole number, 0 or more.`);
    }
    checkTimerMs('requestTimeoutMs', requestTimeoutMs);
    const agent = proxy === undefined ? undefined : proxyAgent(proxy, requestTimeoutMs);
    this.#table = table;
    this.#client = new DynamoDBClient({
      region,
      endpoint,
      credentials,
      retryMode: 'standard',
      maxAttempts: retries + 1,
      // The SDK sets no limit by itself, and one silent connection would end all rounds.
      requestHandler: {
        requestTimeout: requestTimeoutMs,
        throwOnRequestTimeout: true,
        socketTimeout: requestTimeoutMs,
        ...(agent && { httpAgent: agent, httpsAgent: agent }),
      },
    });
  }

  async read(): Promise<FleetRecord | undefined> {
    const { Item } = await this.#client.send(
      new GetItemCommand({ TableName: this.#table, Key: KEY, ConsistentRead: true }),
      { abortSignal: this.#closed.signal },
    );
    const data = Item?.Data?.M;
    if (data === undefined) return undefined;
    const { status, lastStatusUpdatedTime } = statusAndTime(data);
    const record: FleetRecord = { status: toFleetStatus(status), lastStatusUpdatedTime };
    if (data.queues?.M) {
      const queues = Object.entries(data.queues.M);
      record.queues = Object.fromEntries(queues.map(([name, queue]) => [name, statusAndTime(queue.M)]));
    }
    return record;
  }

  update(expected: FleetStatus, next: FleetStatus, at: Date): Promise<boolean> {
    return this.#updateIf({
      ConditionExpression: '#data.#status = :expected',
      UpdateExpression: 'SET #data.#status = :next, #data.#time = :at',
      ExpressionAttributeNames: { '#data': 'Data', '#status': 'status', '#time': 'lastStatusUpdatedTime' },
      ExpressionAttributeValues: {
        ':expected': { S: expected },
        ':next': { S: next },
        ':at': { S: formatStatusTime(at) },
      },
    });
  }

  /** Puts a new fleet's record, RUNNING, in the table. False when there already is one. */
  create(at: Date): Promise<boolean> {
    return this.#updateIf({
      ConditionExpression: 'attribute_not_exists(#data)',
      UpdateExpression: 'SET #data = :data',
      ExpressionAttributeNames: { '#data': 'Data' },
      ExpressionAttributeValues: {
        ':data': { M: { status: { S: 'RUNNING' }, lastStatusUpdatedTime: { S: formatStatusTime(at) } } },
      },
    });
  }

  /** Calls in flight fail at once, without their retries. */
  close(): void {
    this.#closed.abort();
    this.#client.destroy();
  }

  async #updateIf(expressions: Omit<UpdateItemCommandInput, 'TableName' | 'Key'>): Promise<boolean> {
    try {
      await this.#client.send(new UpdateItemCommand({ TableName: this.#table, Key: KEY, ...expressions }), {
        abortSignal: this.#closed.signal,
      });
      return true;
    } catch (error) {
      if (error instanceof ConditionalCheckFailedException) return false;
      throw error;
    }
  }
}

function statusAndTime(fields: Record<string, AttributeValue> | undefined): QueueRecord {
  return { status: fields?.status?.S ?? '', lastStatusUpdatedTime: fields?.lastStatusUpdatedTime?.S ?? '' };
}

function proxyAgent(proxy: string, timeoutMs: number): HttpsProxyAgent<string> {
  // The URL may hold a password, so the message leaves it out.
  if (!/^https?:\/\//i.test(proxy) || !URL.canParse(proxy)) {
    throw new FleetError('bad-option', 'proxy must be a URL such as http://proxy.example.com:3128.');
  }
  const agent = new HttpsProxyAgent(proxy);
  const connect = agent.connect.bind(agent);
  // The SDK's limit cannot reach a tunnel that is still opening, so a silent proxy would gather sockets.
  // A tunnel serves one request, and so may have the same limit.
  agent.connect = (request, options) => {
    agent.connectOpts.signal = AbortSignal.timeout(timeoutMs);
    return connect(request, options);
  };
  return agent;
}
