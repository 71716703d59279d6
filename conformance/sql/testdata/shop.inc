# The tables that most files query. Two inserts make two files, so that scans run in parallel.

statement ok
CREATE TABLE dept (id integer, name text, region text)

statement ok
INSERT INTO dept VALUES (1, 'sales', 'north'), (2, 'ops', 'north'), (3, 'legal', NULL), (4, 'empty', 'south'), (NULL, 'limbo', 'south')

statement ok
CREATE TABLE emp (id integer, name text, dept_id integer, boss integer, pay decimal(8,2), hired date, score double precision)

statement ok
INSERT INTO emp VALUES (1, 'ann', 1, NULL, 100.50, '2020-01-31', 1.5), (2, 'bob', 1, 1, 80.00, '2020-02-29', NULL), (3, 'cy', 1, 1, 80.00, '2021-06-01', -2), (4, 'di', 2, 1, NULL, '2021-06-03', 0)

statement ok
INSERT INTO emp VALUES (5, 'ed', 2, 4, 60.25, NULL, 1.5), (6, 'flo', 3, 4, 120.00, '2019-12-31', 7), (7, 'gus', NULL, 6, 10.00, '2023-03-15', NULL), (8, NULL, 9, NULL, NULL, NULL, 3.25)

statement ok
CREATE TABLE l (a integer, b integer)

statement ok
INSERT INTO l VALUES (1, 1), (1, 1), (1, NULL), (2, 3), (NULL, 2), (NULL, NULL), (4, 4)

statement ok
CREATE TABLE r (a bigint, c integer)

statement ok
INSERT INTO r VALUES (1, 1), (2, NULL), (2, 5), (3, 3), (NULL, 2)

statement ok
CREATE TABLE nothing (a integer, b integer)
