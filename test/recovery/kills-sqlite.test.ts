import { it } from 'vitest';
import { killRepeatedly, KILLS_TEST, KILLS_TIMEOUT_MS } from './kills.js';
import { sqlite } from './support.js';

it(KILLS_TEST, async () => killRepeatedly(await sqlite.newStore()), KILLS_TIMEOUT_MS);
