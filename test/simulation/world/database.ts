export { MemoryStore as Database } from '@paceline/store/testing';
