import { Readable } from 'node:stream';
import { parseInstanceList, type Answer, type CheckedRequest, type TASK_ROUTES } from '@paceline/api';
import { mergeRanges, type Range } from '@paceline/core';
import { parseTaskId } from '@paceline/taskbuilder';
import type { Handlers, ReadRights } from '../rights.js';

export const taskHandlers: Handlers<typeof TASK_ROUTES> = {
  listTasks: ({ name, query }, rights) => pageOfTasks(name, query, rights),
  listAllTasks: ({ query }, rights) => pageOfTasks(undefined, query, rights),
  listFailedInstances: ({ name, query }, { listFailedInstances }) => listFailedInstances(name, query),

  readLog: ({ name, query }, { readTaskLog }) => readTaskLog(name, query),

  async listLogs({ name, query: { instance: list, limit, after, ...part } }, { read, readInstanceLog }) {
    const present = await read((views) => views.instanceNumbers(name));
    const chosen = list === undefined ? present : chosenInstances(parseInstanceList(list) ?? [], present);
    const found = numbersAfter(chosen, Number(after ?? -1), limit + 1);
    const items = await Promise.all(found.slice(0, limit).map((instance) => readInstanceLog(name, instance, part)));
    return { items, next: found.length > limit ? String(found[limit - 1]) : undefined };
  },

  listUsage: ({ name, query }, { listUsage }) => listUsage(name, query),
  listFiles: ({ name, query }, { listFiles }) => listFiles(name, query),

  async downloadFile({ name, query }, { openFile }, reply) {
    const file = await openFile(name, query);
    // A task chose the name and the content, so a browser must neither show nor run it.
    const fileName = encodeURIComponent(file.name).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
    return reply
      .type('application/octet-stream')
      .header('content-length', file.length)
      .header('content-disposition', `attachment; filename*=UTF-8''${fileName}`)
      .header('content-security-policy', "default-src 'none'; sandbox")
      .send(Readable.from(file.parts, { objectMode: false }));
  },
};

async function pageOfTasks(
  job: string | undefined,
  { limit, after, state: states, host: hostname, ...filter }: CheckedRequest<'listTasks'>['query'],
  { listTasks, read }: ReadRights,
): Promise<Answer<'listTasks'>> {
  const beforeRun = after === undefined ? undefined : Number(after);
  // One more than the page, to learn whether another follows.
  const found = await listTasks(job, { ...filter, states, hostname, beforeRun, limit: limit + 1 });
  // This refuses a misspelt host. It comes last, since the tasks of a host can outlast the memory of it.
  if (found.length === 0 && hostname !== undefined && after === undefined) await read((views) => views.host(hostname));
  const last = found.length > limit ? found[limit - 1] : undefined;
  return { items: found.slice(0, limit), next: last && String(parseTaskId(last.taskId)?.run) };
}

/** A range covers the instances that the job has. A number by itself may also be one that was scaled away. */
function chosenInstances(asked: readonly Range[], present: readonly Range[]): readonly Range[] {
  const alone = asked.filter(([first, last]) => first === last);
  const covered = mergeRanges(asked).flatMap(([first, last]) =>
    present
      .filter(([begin, end]) => begin <= last && end >= first)
      .map(([begin, end]): Range => [Math.max(first, begin), Math.min(last, end)]),
  );
  return mergeRanges([...alone, ...covered]);
}

function numbersAfter(ranges: readonly Range[], after: number, limit: number): number[] {
  const numbers: number[] = [];
  for (const [first, last] of ranges) {
    for (let number = Math.max(first, after + 1); number <= last; number++) {
      if (numbers.push(number) === limit) return numbers;
    }
  }
  return numbers;
}
