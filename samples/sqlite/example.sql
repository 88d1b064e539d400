CREATE TABLE salary (name TEXT, team TEXT, amount INTEGER);
INSERT INTO salary VALUES
    ('Ada', 'compilers', 91000), ('Grace', 'compilers', 99000),
    ('Edsger', 'kernels', 87000), ('Barbara', 'kernels', 95000), ('Tony', 'kernels', 88000);

-- Only these averages leave the enclave.
SELECT team, count(*), avg(amount) FROM salary GROUP BY team;
