-- A script with comments; and semicolons within them.
CREATE TABLE people (
    id    bigserial PRIMARY KEY,
    name  text NOT NULL,
    email text,
    born  date
);

INSERT INTO people (name, email, born) VALUES ('Ada; Countess', 'ada@example.com', '1815-12-10');
