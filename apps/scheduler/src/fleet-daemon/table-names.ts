// The names that can lead to a DynamoDB table. With any other, each call would fail with an error of DNS or of AWS.

export interface NameRule {
  readonly pattern: RegExp;
  /** Continues "Give ". */
  readonly wanted: string;
}

/** By its form, since AWS adds regions. The last two are for DynamoDB Local. */
export const REGION: NameRule = {
  pattern: /^([a-z]{2,}(-[a-z]+)+-\d{1,2}(-fips)?|local|localhost)$/,
  wanted: "a region's code, in lower case and without a zone's letter, such as eu-west-1",
};

export const TABLE: NameRule = {
  pattern: /^(arn:[a-z-]+:dynamodb:[a-z\d-]+:\d{12}:table\/)?[\w.-]{3,255}$/,
  wanted: "a table's ARN, or its name of 3 to 255 ASCII letters, digits, and the signs . _ -",
};
