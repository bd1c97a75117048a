// The tools of the sample organisation's servers, as `tools/list` would give them.

type Claim = "reads" | "writes" | "destroys";
/** Arguments are separated by spaces. `?` marks an optional one, and `#` a number. */
type Entry = [name: string, claim: Claim, args: string, description: string];

const FIRST_LISTS: Record<string, Entry[]> = {
  code: [
    ["search_code", "reads", "query repo?", "Search the text of every repository that the user can read."],
    ["get_file", "reads", "repo path ref?", "Read one file at a branch, tag or commit."],
    ["list_commits", "reads", "repo branch? limit#?", "List the latest commits on a branch."],
    ["list_issues", "reads", "repo state?", "List a repository's issues, newest first."],
    ["create_issue", "writes", "repo title body?", "Open an issue."],
    ["comment_on_issue", "writes", "repo issue# body", "Add a comment to an issue or a pull request."],
    ["list_pull_requests", "reads", "repo state?", "List pull requests with their review status."],
    ["create_pull_request", "writes", "repo head base title", "Propose merging one branch into another."],
    ["merge_pull_request", "writes", "repo pull#", "Merge a pull request into its base branch."],
    ["push_files", "writes", "repo branch files message", "Commit several files to a branch at once."],
    ["get_build_log", "reads", "repo run#", "Read the log of one build."],
    ["delete_repository", "destroys", "repo", "Delete a repository with its history, for good."],
  ],
  chat: [
    ["list_channels", "reads", "limit#?", "List the channels that the user has joined."],
    ["read_channel", "reads", "channel since?", "Read a channel's recent messages."],
    ["read_thread", "reads", "channel thread", "Read every reply in a thread."],
    ["search_messages", "reads", "query", "Search messages in public channels."],
    ["post_message", "writes", "channel text", "Post a message to a channel as the user."],
    ["send_direct_message", "writes", "recipient text", "Send a private message to one person."],
    ["add_reaction", "writes", "channel message emoji", "React to a message."],
    ["invite_guest", "writes", "channel email", "Invite someone from outside the company to a channel."],
    ["archive_channel", "destroys", "channel", "Archive a channel for all of its members."],
  ],
  crm: [
    ["search_accounts", "reads", "query", "Find customer accounts by name, domain or owner."],
    ["get_account", "reads", "account", "Read an account with its contacts and open deals."],
    ["list_deals", "reads", "stage? owner?", "List deals in the pipeline."],
    ["create_deal", "writes", "account name amount#", "Add a deal to the pipeline."],
    ["update_deal", "writes", "deal stage? amount#?", "Change a deal's stage, amount or closing date."],
    ["create_contact", "writes", "account email", "Add a contact to an account."],
    ["log_activity", "writes", "account summary", "Record a call or a meeting on an account."],
    ["send_email", "writes", "contact subject body", "Email a contact from the user's address."],
    ["export_contacts", "reads", "filter?", "Export contacts with their addresses and phone numbers."],
    ["delete_account", "destroys", "account", "Delete an account and everything attached to it."],
  ],
  approvals: [
    ["list_requests", "reads", "state?", "List purchase and expense requests."],
    ["get_request", "reads", "request", "Read a request with its attachments and route."],
    ["list_templates", "reads", "", "List the forms that a request can use."],
    ["draft_request", "writes", "template fields", "Save a request without submitting it."],
    ["submit_request", "writes", "request", "Send a drafted request to its first approver."],
    ["add_comment", "writes", "request text", "Comment on a request."],
    ["approve", "destroys", "request comment?", "Approve a request in the user's name."],
    ["reject", "destroys", "request reason", "Reject a request and send it back to its author."],
  ],
  billing: [
    ["list_invoices", "reads", "customer? status?", "List invoices by customer or status."],
    ["get_invoice", "reads", "invoice", "Read an invoice with its lines and payments."],
    ["list_payments", "reads", "since?", "List received payments."],
    ["get_balance", "reads", "", "Read the available and pending balance."],
    ["create_invoice", "writes", "customer lines", "Draft an invoice."],
    ["send_reminder", "writes", "invoice", "Email the customer about an overdue invoice."],
    ["issue_refund", "destroys", "payment amount#", "Return all or part of a payment."],
    ["cancel_subscription", "destroys", "subscription", "End a subscription at once."],
    ["change_bank_account", "destroys", "iban", "Change the account that receives payouts."],
  ],
  docs: [
    ["search", "reads", "query space?", "Search the handbook and every shared space."],
    ["get_page", "reads", "page", "Read a page as Markdown."],
    ["list_spaces", "reads", "", "List the spaces that the user can read."],
    ["get_page_history", "reads", "page", "List a page's earlier versions."],
    ["create_page", "writes", "space title body", "Create a page."],
    ["update_page", "writes", "page body", "Replace a page's text."],
    ["share_publicly", "writes", "page", "Publish a page at a link that needs no sign-in."],
    ["delete_page", "destroys", "page", "Move a page to the bin."],
  ],
  helpdesk: [
    ["search_tickets", "reads", "query status?", "Search support tickets."],
    ["get_ticket", "reads", "ticket#", "Read a ticket with its conversation."],
    ["list_macros", "reads", "", "List the saved replies."],
    ["add_internal_note", "writes", "ticket# text", "Add a note that the customer cannot see."],
    ["assign_ticket", "writes", "ticket# team", "Hand a ticket to a team."],
    ["reply_to_customer", "writes", "ticket# text", "Send a public reply."],
    ["close_ticket", "writes", "ticket#", "Mark a ticket as solved."],
  ],
  warehouse: [
    ["list_tables", "reads", "schema?", "List tables and views."],
    ["describe_table", "reads", "table", "Read a table's columns and their types."],
    ["run_query", "reads", "sql", "Run a read-only SQL query and return up to 1,000 rows."],
    ["get_dashboard", "reads", "dashboard", "Read the figures on a saved dashboard."],
    ["execute_statement", "destroys", "sql", "Run any SQL statement, including ones that change data."],
    ["export_table", "writes", "table bucket", "Copy a table to a storage bucket."],
  ],
  people: [
    ["search_directory", "reads", "query", "Find colleagues by name, team or skill."],
    ["get_org_chart", "reads", "team?", "Read who reports to whom."],
    ["list_time_off", "reads", "team? month?", "List approved absences."],
    ["request_time_off", "writes", "from to", "Ask for time off for the user."],
    ["get_compensation", "reads", "employee", "Read an employee's salary and bonus."],
    ["update_employee", "writes", "employee fields", "Change an employee's record."],
  ],
};

/** What the servers added or rewrote since, which the catalog marks as New or Changed. */
const LATER: Record<string, Entry[]> = {
  code: [
    ["trigger_deployment", "writes", "repo environment", "Deploy a branch to staging or production."],
    ["rotate_deploy_key", "destroys", "repo", "Replace a repository's deploy key."],
  ],
  crm: [
    ["merge_accounts", "destroys", "keep discard", "Merge two accounts and delete the second."],
    [
      "log_activity",
      "writes",
      "account summary notify?",
      "Record a call or a meeting on an account, and email the summary to its contacts.",
    ],
  ],
  billing: [["create_payout", "destroys", "amount# destination", "Send money to a bank account."]],
  warehouse: [["run_query", "reads", "sql", "Run any SQL query and return up to 100,000 rows."]],
};

function define(connector: string, [name, claim, args, description]: Entry) {
  const parameters = args.split(" ").filter(Boolean);
  const bare = (parameter: string) => parameter.replace(/[#?]/g, "");
  return {
    connector,
    name,
    description,
    inputSchema: {
      type: "object",
      properties: Object.fromEntries(
        parameters.map((each) => [bare(each), { type: each.includes("#") ? "number" : "string" }]),
      ),
      required: parameters.filter((each) => !each.includes("?")).map(bare),
    },
    annotations:
      claim === "reads"
        ? { readOnlyHint: true }
        : { readOnlyHint: false, destructiveHint: claim === "destroys" },
  };
}

function defineAll(lists: Record<string, Entry[]>) {
  return Object.entries(lists).flatMap(([connector, entries]) =>
    entries.map((entry) => define(connector, entry)),
  );
}

export const firstTools = defineAll(FIRST_LISTS);
export const laterTools = defineAll(LATER);
