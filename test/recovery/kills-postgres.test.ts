import { it } from 'vitest';
import { killRepeatedly, KILLS_TEST, KILLS_TIMEOUT_MS } from './kills.js';
import { usePostgres } from './support.js';

const { isSkipped, newStore } = usePostgres();

it.skipIf(isSkipped)(KILLS_TEST, async () => killRepeatedly(await newStore()), KILLS_TIMEOUT_MS);
