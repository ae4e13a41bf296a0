"""Made-up young histories, model-written, with prompts that follow up one conversation or none."""

import time

from tests.claude import Session

# By file: the request, and the agent's account. The oldest is first.
SHOP = {
    "auth": ("Users get logged out after five minutes, fix the login timeout", "Raised the session lifetime to 8h."),
    "store": ("Sessions vanish on each deploy, keep them somewhere else", "Switched from memory to Redis for that."),
    "payments": ("Add retry logic to the payments client", "It retries three times with exponential backoff."),
    "invoice": ("Invoice totals are a cent off", "Rounded half up with Decimal, once for each invoice."),
    "search": ("Make product search ignore accents", "Names are normalised before they are indexed."),
    "orders": ("Paginate the orders page", "Used a cursor, with 50 orders a page and a next button."),
    "export": ("Let admins export customers as CSV", "Added a button that streams the file."),
    "mail": ("Send a confirmation email after checkout", "A background job renders the template and sends it."),
    "images": ("Product images load slowly on mobile", "Thumbnails are now WebP, and load lazily."),
    "coupons": ("Support percentage coupons in the cart", "A coupon applies before tax, and has an expiry date."),
    "limits": ("Rate limit the public API", "A token bucket allows 60 requests a minute for each key."),
    "docker": ("The Docker image is 2 GB, shrink it", "A build in two stages on a slim base makes it 180 MB."),
    "stock": ("Two people can buy the last item at once", "Locked the stock row to end the race condition."),
    "theme": ("Add a dark mode toggle to the settings page", "Colours are CSS variables; the choice is saved."),
    "webhooks": ("Verify the signature of Stripe webhooks", "A request with a bad signature gets a 400."),
    "dates": ("Delivery dates show the wrong day in Australia", "Dates are kept in UTC and shown in the user's zone."),
    "reset": ("Build the password reset flow", "The link is sent by email and expires in an hour."),
    "logs": ("Log in JSON with a request id", "Middleware adds the id to every line."),
    "refunds": ("Allow partial refunds from the admin panel", "Added a form, and a check on the amount."),
    "sitemap": ("Generate a sitemap every night", "A cron job writes it from the product table."),
    "reviews": ("Let customers leave star ratings", "Added a table, an endpoint and the average on the product page."),
    "address": ("Validate postcodes in the address form", "Each country has a pattern and an error message."),
    "currency": ("Show prices in the visitor's currency", "Exchange rates are fetched daily and cached."),
    "wishlist": ("Add a wishlist", "Signed-in users can save products and move them to the cart."),
}
SHOP_PROMPTS = {
    "the login timeout is broken again": "auth",
    "people are still getting logged out": "auth",
    "make the login timeout configurable": "auth",
    "why did we switch to Redis?": "store",
    "remind me why sessions are in Redis": "store",
    "do the retry logic like we did for payments": "payments",
    "the shipping client needs the same backoff we added last month": "payments",
    "the payments client crashes with a KeyError": "payments",
    "invoice totals are off by a cent for yen": "invoice",
    "how did we handle accents?": "search",
    "paginate customers the same way as orders": "orders",
    "the CSV export fails for large shops": "export",
    "the confirmation email never arrives": "mail",
    "coupons don't work anymore": "coupons",
    "what rate limit did we pick?": "limits",
    "the race condition is back": "stock",
    "dark mode flickers on reload": "theme",
    "Stripe webhooks are failing again": "webhooks",
    "Add a footer with our company address": None,
    "Write a README for new contributors": None,
    "Upgrade Django to the latest version": None,
    "Add a page that lists the best selling products": None,
    "Create a health check endpoint for the load balancer": None,
    "I'd like a button that deletes a user's account": None,
    "There is a bug in the newsletter form": None,
    "Before you start, explain how Python decorators work": None,
    "Translate the site into German": None,
    "Let users upload a profile picture": None,
    "The build fails with an import error": None,
    "Set up GitHub Actions to run the tests on each push": None,
    "Why did we drop Kafka?": None,
    "commit this and push": None,
    "Send a Slack message when the disk is nearly full": None,
    "Show a banner to visitors from the EU that asks for consent to cookies, and keep their choice for a year": None,
}
TOOL = {
    "config": ("Read options from a TOML config file", "Flags win over the file, and the file over the defaults."),
    "walk": ("Scanning hangs on symlink loops", "Visited inodes are remembered and skipped."),
    "hashing": ("Speed up hashing of big files", "Replaced SHA-256 with BLAKE3, in a thread pool."),
    "progress": ("Show a progress bar while uploading", "It is drawn on stderr, and only on a terminal."),
    "prune": ("Add a prune command for old snapshots", "It keeps seven daily and four weekly ones."),
    "paths": ("Restore fails on Windows with long paths", "Used the extended prefix for them."),
    "crypto": ("Encrypt archives with a passphrase", "The key comes from Argon2; chunks are sealed one by one."),
    "ignore": ("Honour .gitignore patterns", "Nested files and negated patterns work."),
}
TOOL_PROMPTS = {
    "the TOML config isn't picked up from my home directory": "config",
    "scanning hangs again": "walk",
    "why did we choose BLAKE3?": "hashing",
    "show a progress bar for downloads too": "progress",
    "prune deleted a snapshot it should have kept": "prune",
    "restore is still broken on Windows": "paths",
    "let me change the passphrase of an encrypted archive": "crypto",
    "Add a --version flag": None,
    "Add a command that lists the biggest files": None,
    "Write shell completions for zsh": None,
    "Publish the package to Homebrew": None,
    "I get a permission error when I install it": None,
    "What is the difference between a thread and a process?": None,
    "Rename the project to stash": None,
    "run the tests": None,
}
HISTORIES = {"shop": (SHOP, SHOP_PROMPTS), "tool": (TOOL, TOOL_PROMPTS)}


def write_history(repo, history, size):
    """A conversation a day, of three turns, that ended three weeks ago. Returns their files."""
    names = list(history)[:size]
    for day, name in enumerate(names):
        request, account = history[name]
        session = Session(repo, clock=time.time() - (21 + size - day) * 86_400)
        session.ask(request).write(f"{name}.py", f"def {name}():\n    return {day}\n").reply(account)
        session.ask("Does that have a test?").reply("Yes, and it passes.").ask("Thanks, commit it").reply("Committed.")
    repo.init()
    return names


def write_own_conversation(repo):
    """One that began an hour ago, and has nothing to do with the history. Returns its id."""
    session = Session(repo, clock=time.time() - 3600)
    session.ask("Put a licence header in the scripts").write("header.py", "# MIT\n").reply("Each starts with it now.")
    session.ask("Does it carry the year?").reply("No, so it never goes stale.")
    return session.id
